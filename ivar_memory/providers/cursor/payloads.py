"""Cursor's payloads."""

from ivar_memory.providers import claude_format
from ivar_memory.providers.hook_event import HookEvent, Kind, Payload, parse_object, text_at

_HOOKS: dict[str, Kind] = {
    "sessionStart": "started",
    "beforeSubmitPrompt": "prompted",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "sessionEnd": "ended",
}


def read(payload: Payload) -> HookEvent | None:
    session = text_at(payload, "conversation_id") or text_at(payload, "session_id")
    event = claude_format.read(payload | {"session_id": session}, _HOOKS)
    if event is None:
        return None
    roots = payload.get("workspace_roots")
    if not event.cwd and isinstance(roots, list) and roots:
        event.cwd = text_at(roots[0])
    if event.cwd[:1] == "/" and event.cwd[2:3] == ":":  # On Windows it writes `/c:/work`.
        event.cwd = event.cwd[1:]
    if event.error is not None:
        event.error = text_at(payload, "error_message") or event.error
    elif event.tool == "Shell":
        event.error = _shell_failure(text_at(payload, "tool_output"))
    return event


def reply(event: HookEvent, text: str) -> dict[str, object] | None:
    return None if event.kind == "ended" else {"additional_context": text}


def _shell_failure(output: str) -> str | None:
    result = parse_object(output)
    status = result.get("exitCode")
    said = text_at(result, "stderr") or text_at(result, "stdout") or text_at(result, "output")
    return f"Exit code {status}\n{said}" if status else None
