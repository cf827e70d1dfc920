"""Gemini CLI's payloads."""

from ivar_memory.providers import claude_format
from ivar_memory.providers.hook_event import HookEvent, Kind, Payload, text_at, value_at

MAX_INJECTED_BYTES = 60_000  # This much injected text arrives whole.
_HOOKS: dict[str, Kind] = {
    "SessionStart": "started",
    "BeforeAgent": "prompted",
    "AfterTool": "tool",
    "SessionEnd": "ended",
}


def read(payload: Payload) -> HookEvent | None:
    event = claude_format.read(payload, _HOOKS)
    if event is None:
        return None
    # A headless prompt begins with what the start hook injected.
    if event.prompt.startswith("<hook_context>"):
        event.prompt = event.prompt.partition("</hook_context>")[2].lstrip()
    response = value_at(payload, "tool_response")
    if value_at(response, "error"):
        event.error = text_at(response, "error", "message") or text_at(response, "error")
    elif event.tool == "run_shell_command":
        event.error = _shell_failure(text_at(response, "llmContent"))
    return event


def reply(event: HookEvent, text: str) -> dict[str, object] | None:
    """Return no reply after a tool's error, which replaces it. A command's failure does not."""
    has_run = event.tool == "run_shell_command" and (event.error or "").startswith("Exit code ")
    return claude_format.reply(event, text) if event.error is None or has_run else None


def _shell_failure(report: str) -> str | None:
    """Return a failed command's status and output, from the report that the model gets."""
    output, found, rest = report.rpartition("\nExit Code: ")
    status, *trailer = rest.split("\n")
    is_report = all(line.startswith(("Signal", "Background", "Process", "</")) for line in trailer)
    if not (found and is_report and status.lstrip("-").isdigit()) or status == "0":
        return None
    output = output.removeprefix("<untrusted_context>\n").removeprefix("Output: ")
    return f"Exit code {status}\n{output}"
