"""`brief` and `recall`: context in the format that the client expects, and nothing else."""

from __future__ import annotations

import json
import os
import sys

from ivar_memory.providers import payloads_of
from ivar_memory.sessions.offers import Offers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ivar_memory.providers.hook_event import HookEvent
    from ivar_memory.repo.hall import Hall

# Most clients cut a hook's text at 10,000 characters. Others set `MAX_INJECTED_BYTES`.
_USUAL_ROOM = 9_800
_LEFT_FOR_STANDING = 1_000  # Enough to name the files that hold it.


def inject(hook: str, hall: Hall, provider: str, moment: HookEvent, now: float) -> None:
    """Where the client would lose the text, none is composed, so that no page is used up."""
    client = payloads_of(provider)
    if client.reply(moment, "") is None:
        return
    offers = Offers(hall, moment.session, moment.subagent)
    if hook == "brief":
        from ivar_memory.context.brief import brief

        text = brief(hall, provider, moment, offers, now)
    else:
        from ivar_memory.context.recall import recall

        text = recall(hall, provider, moment, offers, now)
    if moment.kind != "tool":
        from ivar_memory.context.standing.turns import standing

        limit = getattr(client, "MAX_INJECTED_BYTES", _USUAL_ROOM)
        if "IVAR_MEMORY_LAUNCH" in os.environ:
            text = _with_instructions(text, provider, moment, limit)
        room = limit - len(text.encode(errors="replace"))
        news = standing(hall, os.environ, provider, moment, now, max(room, 0), offers)
        text = "\n\n".join(filter(None, [text, news]))
    if text:
        sys.stdout.write(json.dumps(client.reply(moment, text)) + "\n")
        sys.stdout.flush()


def _with_instructions(text: str, provider: str, moment: HookEvent, limit: int) -> str:
    from ivar_memory.base.user import User
    from ivar_memory.launch.pending import take_pending

    room = limit - len(text.encode(errors="replace")) - _LEFT_FOR_STANDING
    return "\n\n".join(filter(None, [take_pending(User(os.environ), provider, moment, room), text]))
