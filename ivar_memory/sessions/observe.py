"""What is kept of a moment: redacted, short, and with no file's contents. Hooks import this."""

from __future__ import annotations

from ivar_memory.base.errors import IvarError
from ivar_memory.base.secrets.redact import env_values, redact, redact_end
from ivar_memory.storage import events
from ivar_memory.storage.events import MAX_TEXT, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ivar_memory.base.secrets.redact import Known
    from ivar_memory.providers.hook_event import HookEvent
    from ivar_memory.repo.hall import Hall

# Bytes. A tool's event holds each of these, and the command twice: together under MAX_TEXT.
_NAME, _COMMAND, _GIST, _FILES, _HEAD, _TAIL = 128, 512, 200, 600, 500, 1400
_SIGNS_OF_FAULT = ("error", "fail", "exception", "fatal", "panic", "cannot", "not found", "denied")


def event_of(
    hall: Hall, provider: str, moment: HookEvent, now: float, agent: str = ""
) -> Event | None:
    if moment.kind == "subagent":
        return None
    if not moment.session:
        raise IvarError("hook.payload_invalid", "the payload names no session")
    known = env_values(hall.root)
    data: dict[str, Any] = {}
    if moment.kind == "tool":
        name, text = events.TOOL, _describe_call(hall, moment, known, data)
    elif moment.kind == "prompted":
        name, text = events.PROMPTED, _start(moment.prompt, known, MAX_TEXT)
    else:
        name = events.STARTED if moment.kind == "started" else events.ENDED
        text = _start(moment.source, known, _NAME)
        data["source" if moment.kind == "started" else "reason"] = text or None
    if agent and moment.kind == "started":
        data["agent"] = _start(agent, known, _NAME)
    if moment.subagent:
        data["subagent"] = _start(moment.subagent, known, _NAME)
    return Event(hall, name, text, now, session_name(moment), provider, data)


def session_name(moment: HookEvent) -> str:
    return _fitted(moment.session[:_NAME], _NAME)


def _describe_call(hall: Hall, moment: HookEvent, known: Known, data: dict[str, Any]) -> str:
    from ivar_memory.providers.tools import Call

    call = Call(hall, moment)
    tool = _start(moment.tool, known, _NAME)
    files = _few([*call.written, *call.read], known)
    data |= {
        "tool": tool,
        "action": call.action,
        "files": files,
        "failed": moment.error is not None,
    }
    subject = ", ".join(files)
    if call.command:
        subject = data["command"] = _start(call.command, known, _COMMAND)
        if call.written:
            data["written"] = files[: len(call.written)]
    elif call.action == "query":
        subject = _start(str(moment.arguments.get("query", "")), known, _COMMAND)
    line = f"{tool} {_fitted(subject, _COMMAND)}".strip()
    if moment.error is None:
        return line
    error = _both_ends(moment.error.strip(), known)
    if not call.command:  # Below its first line, a failed edit quotes the file.
        error = error.partition("\n")[0]
    elif call.shows_files:
        error = _complaints(error, call.command)
    data["error"] = _fitted(_gist(error), _GIST)
    return f"{line}\n{error}".strip()


def _few(files: list[str], known: Known) -> list[str]:
    kept, room = [], _FILES
    for file in dict.fromkeys(files):
        kept.append(_start(file, known, _FILES))
        if (room := room - len(kept[-1].encode())) < 0:
            return kept[:-1]
    return kept


def _complaints(output: str, command: str) -> str:
    """Of output that may hold a file's contents, only what the programs themselves said."""
    starts = ("Exit code ", "bash: ", "sh: ", *(f"{word}: " for word in command.split(None, 200)))
    return "\n".join(line for line in output.split("\n") if line.startswith(starts))


def _gist(error: str) -> str:
    """The line that most likely says what went wrong."""
    lines = [line.strip() for line in error.split("\n") if line.strip()]
    telling = [line for line in lines if any(sign in line.lower() for sign in _SIGNS_OF_FAULT)]
    return next((line for line in telling if ": " in line), (telling or lines or [""])[-1])


def _start(text: str, known: Known, size: int) -> str:
    return _fitted(redact(text, known, size), size)


def _both_ends(text: str, known: Known) -> str:
    """A compiler's first error and a test runner's summary."""
    if len(text) <= _HEAD + _TAIL:
        return _start(text, known, _HEAD + _TAIL)
    tail = redact_end(text, known, _TAIL).encode(errors="replace")[-_TAIL:].decode(errors="ignore")
    return f"{_start(text, known, _HEAD)}\n…\n{tail}"


def _fitted(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
