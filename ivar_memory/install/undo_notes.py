"""What removing our entries cannot tell from the file alone.

An empty `"hooks": {}`, or an empty file, looks the same once filled as one that we made. So the
little that a removal would get wrong is noted in the local state when the entries are added.
"""

import difflib
import hashlib
import json
import os
import re
from typing import Any

from ivar_memory.base.files import write_atomic
from ivar_memory.repo.hall import Hall, prepare_state, refuse_link

_FILE = "wiring.json"
_VERSION = 1


def note(original: str, removed: str | None) -> dict[str, Any]:
    """How to get from what a removal leaves back to the original."""
    left, wanted = _words(removed), _words(original)
    steps = difflib.SequenceMatcher(None, left, wanted).get_opcodes()
    splices = [[a, b, "".join(wanted[c:d])] for step, a, b, c, d in steps if step != "equal"]
    return {"left": _digest(removed), "splices": splices}


def restored(removed: str | None, noted: Any) -> str | None:
    """The original, if the note is about exactly this text. Else the text as it is."""
    try:
        if noted["left"] != _digest(removed):
            return removed
        words = _words(removed)
        for start, end, text in reversed(noted["splices"]):
            words[start:end] = [text]
        return "".join(words)
    except (KeyError, TypeError, ValueError):
        return removed


def load(hall: Hall) -> dict[str, Any]:
    """The notes by path."""
    refuse_link(hall.local_state)
    refuse_link(_file(hall))
    try:
        with open(_file(hall), "rb") as file:
            stored = json.load(file)
        return dict(stored["files"]) if stored["version"] == _VERSION else {}
    except (OSError, KeyError, RecursionError, TypeError, ValueError):
        return {}


def save(hall: Hall, notes: dict[str, Any]) -> None:
    if notes != load(hall):
        prepare_state(hall.local_state)
        stored = json.dumps({"version": _VERSION, "files": notes})
        write_atomic(_file(hall), stored.encode(), replace=True)


def _file(hall: Hall) -> str:
    return os.path.join(hall.local_state, _FILE)


def _words(text: str | None) -> list[str]:
    return re.findall(r"\w+|\W", text or "")


def _digest(text: str | None) -> str:
    return hashlib.sha256(json.dumps(text).encode()).hexdigest()
