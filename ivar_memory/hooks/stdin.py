"""Reading one JSON object from standard input, which may be endless or never be closed."""

from __future__ import annotations

import _thread
import json
import os

from ivar_memory.base.errors import IvarError
from ivar_memory.base.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ivar_memory.providers.hook_event import Payload

MAX_BYTES = 8 << 20
TIMEOUT_SECONDS = 0.8  # Codex gives the hook for a session's end only one second.
_CHUNK = 1 << 16


def read_payload() -> Payload:
    outcome: list[Payload | str] = []
    done = _thread.allocate_lock()

    def read() -> None:
        try:
            outcome.append(_read())
        except (OSError, MemoryError):
            outcome.append("standard input could not be read")
        done.release()

    # Only a thread can wait for a pipe with a time limit on every system.
    done.acquire()
    _thread.start_new_thread(read, ())
    done.acquire(timeout=TIMEOUT_SECONDS)
    found = outcome[0] if outcome else "no whole payload arrived in time"
    if isinstance(found, str):
        raise IvarError("hook.payload_invalid", found)
    return found


def _read() -> Payload | str:
    """Return the payload, or a sentence that says what is wrong with it."""
    chunks: list[bytes] = []
    room, tries = MAX_BYTES, 8
    while room and (chunk := os.read(0, min(_CHUNK, room))):
        chunks.append(chunk)
        room -= len(chunk)
        if tries and len(chunk) < _CHUNK and chunk.rstrip().endswith(b"}"):
            tries -= 1
            if (payload := _parsed(chunks)) is not None:
                return payload
    if (payload := _parsed(chunks)) is not None:
        return payload
    return "the payload is not a JSON object" if room else "the payload is larger than 8 MiB"


def _parsed(chunks: list[bytes]) -> Payload | None:
    try:
        value = json.loads(decode(b"".join(chunks), "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
