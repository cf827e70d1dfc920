"""Claude Code's payloads."""

from __future__ import annotations

from ivar_memory.providers import claude_shaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ivar_memory.providers.hook_event import HookEvent, Payload


def read(payload: Payload) -> HookEvent | None:
    # Cursor runs Claude Code's hooks as well as its own.
    return None if "cursor_version" in payload else claude_shaped.read(payload)


reply = claude_shaped.reply
