"""What the latest sessions were asked, ran and edited."""

import os
import sqlite3
from typing import NamedTuple

from ivar_memory.repo.hall import MEMORY
from ivar_memory.sessions.checkpoint import files_written
from ivar_memory.sessions.timeline import COLUMNS, Observation, observation
from ivar_memory.storage.events import PROMPTED, TOOL

MAX_SESSIONS = 20
MAX_EVENTS = 500  # The last of each session.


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
            if not (os.path.isabs(path) or path.startswith(f"{MEMORY}/"))
        ]
        steps.append(Step(seen, str(seen.data.get("command") or "").strip(), written))
    return steps
