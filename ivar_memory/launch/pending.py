"""Instructions that a client would ignore, left for its hooks to inject. Hooks import this."""

import os

from ivar_memory.base.user import User
from ivar_memory.providers.hook_event import HookEvent
from ivar_memory.sessions.spool import checksum

VARIABLE = "IVAR_MEMORY_LAUNCH"  # The name of the launch's folder.
_HEADING = "Instructions from the person who launched this session. They replace earlier ones."


def launches_folder(user: User) -> str:
    return os.path.join(user.data_folder, "launches")


def pending_file(folder: str, provider: str, session: str | None) -> str:
    """Return the file of a session's instructions, or of the first session's to start."""
    return os.path.join(folder, f"pending-{checksum(f'{provider} {session or 0}')}.md")


def take_pending(user: User, provider: str, event: HookEvent, room: int) -> str:
    """Return the instructions once, or a pointer to their file if they exceed `room` bytes."""
    launch = user.environ.get(VARIABLE, "")
    is_due = event.kind in ("started", "prompted") and not event.subagent
    if not (is_due and launch.replace("-", "").isalnum()):
        return ""
    folder = os.path.join(launches_folder(user), launch)
    for session in (event.session, None):
        file = pending_file(folder, provider, session)
        taken = os.path.join(folder, os.path.basename(file).replace("pending", "instructions"))
        try:
            os.rename(file, taken)  # Of hooks that run at once, one succeeds.
            with open(taken, encoding="utf-8", errors="replace") as opened:
                whole = f"{_HEADING}\n\n{opened.read()}"
        except OSError:
            continue
        pointer = f"{_HEADING} They are too long to show here. Read them now: {taken}"
        return whole if len(whole.encode()) <= room else pointer
    return ""
