"""A suggestion, the recorded steps that it is drawn from, and how their text is quoted in it."""

import hashlib
import os
import re
import sqlite3
from typing import NamedTuple

from ivar_memory.base.records import elided
from ivar_memory.repo import hall
from ivar_memory.review import markdown
from ivar_memory.sessions.checkpoint import files_written
from ivar_memory.sessions.timeline import COLUMNS, Observation, observation
from ivar_memory.storage.events import PROMPTED, TOOL

MEMORY = "memory"

MAX_SESSIONS = 20
MAX_EVENTS = 500  # The last of each session.


class Suggestion(NamedTuple):
    """A proposed page, or a memory if `kind` says so. The same lesson has the same `id`."""

    id: str
    kind: str
    title: str
    body: str
    evidence: list[str]


def id_of(kind: str, *essence: str) -> str:
    digest = hashlib.sha256("\0".join(essence).encode(errors="replace")).hexdigest()
    return f"{kind}-{digest[:8]}"


def fenced(text: str, language: str = "text") -> str:
    return markdown.block(language, text.strip()).rstrip("\n")


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#~|]", r"\\\g<0>", " ".join(text.split()))


def shortened(text: str, size: int = 100) -> str:
    return elided(" ".join(text.split()), size)


class Step(NamedTuple):
    seen: Observation
    command: str
    written: list[str]  # In the repository, and no pages.

    @property
    def failed(self) -> bool:
        return bool(self.seen.data.get("failed"))

    @property
    def place(self) -> str:
        return f"session {(self.seen.session or '')[:12]}, {self.seen.at[:19]}Z"


def latest_sessions(db: sqlite3.Connection) -> list[list[Step]]:
    """Return the steps of each recent session in order, the latest session first."""
    found = db.execute("SELECT id FROM sessions ORDER BY last_at DESC LIMIT ?", (MAX_SESSIONS,))
    return [_steps(db, session) for (session,) in found.fetchall()]


def _steps(db: sqlite3.Connection, session: str) -> list[Step]:
    rows = db.execute(
        f"""SELECT {COLUMNS} FROM observations WHERE session = ? AND event IN (?, ?)
        ORDER BY at DESC, id DESC LIMIT ?""",
        (session, PROMPTED, TOOL, MAX_EVENTS),
    )
    steps = []
    for row in reversed(rows.fetchall()):
        seen = observation(row)
        written = [
            path
            for path in files_written(seen.data)
            if not (os.path.isabs(path) or path.startswith(f"{hall.MEMORY}/"))
        ]
        steps.append(Step(seen, str(seen.data.get("command") or "").strip(), written))
    return steps
