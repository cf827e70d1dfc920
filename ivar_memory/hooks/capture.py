"""`capture`: one moment of a session, redacted, into the spool. No database, git or output."""

from __future__ import annotations

import os

from ivar_memory.sessions.capture import event_of
from ivar_memory.sessions.spool import append

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ivar_memory.providers.hook_event import HookEvent
    from ivar_memory.repo.hall import Hall

_AGENT_VARIABLE = "IVAR_MEMORY_AGENT"  # As in `user`, which is not worth an import here.


def capture(hall: Hall, provider: str, hook_event: HookEvent, now: float) -> None:
    agent = os.environ.get(_AGENT_VARIABLE, "").strip()
    if hall.settings.capture and (event := event_of(hall, provider, hook_event, now, agent)):
        append(hall, event)
