"""Reading observations back: the latest of all, those of one session, and the sessions."""

import json
import sqlite3
from datetime import datetime
from typing import Any, NamedTuple

from ivar_memory.base.errors import BadInput
from ivar_memory.pages.sessions import session_path
from ivar_memory.sessions.active import SESSION_STATE, state_parameters
from ivar_memory.storage.observations import scrubbed

COLUMNS = "at, event, session, provider, feature, text, data"

_MAX_LIMIT = 2**62  # SQLite takes no larger number.


class Observation(NamedTuple):
    at: str
    event: str
    session: str | None
    provider: str | None
    feature: str | None
    text: str
    data: dict[str, Any]


class Timeline(NamedTuple):
    events: list[Observation]


class Transcript(NamedTuple):
    """A page of a session's events. `cursor` fetches the next page, and is None on the last."""

    session: str
    observations: list[Observation]
    cursor: str | None


class Session(NamedTuple):
    """`state` is active, idle or ended. It `worked` if it edited a file or ran a command."""

    id: str
    provider: str | None
    worktree: str | None
    feature: str | None
    first_at: str
    last_at: str
    state: str
    worked: bool
    events: int
    page: str | None
    agent: str | None


class Sessions(NamedTuple):
    sessions: list[Session]


def observation(row: tuple[Any, ...]) -> Observation:
    """Return the record for a row that starts with `COLUMNS`."""
    return Observation._make((*row[:6], json.loads(row[6])))


def timeline(
    db: sqlite3.Connection, limit: int = 20, event: str | None = None, feature: str | None = None
) -> Timeline:
    """Return the latest events, newest first. `event` is a name, or a family such as `session`."""
    rows = db.execute(
        f"""SELECT {COLUMNS} FROM observations
        WHERE (:event IS NULL OR instr(event || '.', :event || '.') = 1)
        AND (:feature IS NULL OR feature = :feature) ORDER BY at DESC, id DESC LIMIT :limit""",
        {"event": _filter(event), "feature": _filter(feature), "limit": _checked_limit(limit)},
    )
    return Timeline([observation(row) for row in rows])


def session_observations(
    db: sqlite3.Connection, session: str, limit: int | None = 50, cursor: str | None = None
) -> Transcript:
    """Return a session's events, oldest first. A `limit` of None returns them all."""
    session = find_session(db, session)
    most = _MAX_LIMIT if limit is None else _checked_limit(limit)
    rows = db.execute(
        f"""SELECT {COLUMNS}, id FROM observations
        WHERE session = ? AND (at, id) > (?, ?) ORDER BY at, id LIMIT ?""",
        (session, *_parse_cursor(cursor), most + 1),
    ).fetchall()
    following = f"{rows[most - 1][0]}/{rows[most - 1][-1]}" if len(rows) > most else None
    return Transcript(session, [observation(row) for row in rows[:most]], following)


def list_sessions(
    db: sqlite3.Connection,
    now: datetime,
    limit: int = 20,
    feature: str | None = None,
    agent: str | None = None,
) -> Sessions:
    """Return the sessions of every worktree, the most recently active first."""
    rows = db.execute(
        f"""SELECT id, provider, worktree, feature, first_at, last_at, {SESSION_STATE},
            worked, events, page, agent
        FROM sessions
        WHERE (:feature IS NULL OR feature = :feature) AND (:agent IS NULL OR agent = :agent)
        ORDER BY last_at DESC, id LIMIT :limit""",
        {
            **state_parameters(now),
            "feature": _filter(feature),
            "agent": _filter(agent),
            "limit": _checked_limit(limit),
        },
    )
    return Sessions(
        [
            Session._make((*row, bool(worked), events, slug and session_path(slug), name))
            for *row, worked, events, slug, name in rows
        ]
    )


def find_session(db: sqlite3.Connection, name: str) -> str:
    """Return the session that has this id, or the only one whose id starts with it."""
    name = scrubbed(name)
    if is_recorded(db, name):
        return name
    found = db.execute("SELECT id FROM sessions WHERE instr(id, ?) = 1 LIMIT 5", (name,)).fetchall()
    if not name or not found:
        message = f"no session `{name[:80]}` is recorded"
        raise BadInput("session.not_found", message, "`ivar-memory session list` shows them.")
    if len(found) > 1:
        message = f"several sessions start with `{name}`: {', '.join(id for (id,) in found)}"
        raise BadInput("session.ambiguous", message, "Give more of the id.")
    return str(found[0][0])


def is_recorded(db: sqlite3.Connection, session: str) -> bool:
    return bool(db.execute("SELECT 1 FROM observations WHERE session = ?", (session,)).fetchone())


def _filter(text: str | None) -> str | None:
    return scrubbed(text) if text else None


def _checked_limit(limit: int) -> int:
    if limit < 1:
        raise BadInput("usage.invalid", f"the limit is {limit}", "Give 1 or more.")
    return min(limit, _MAX_LIMIT)


def _parse_cursor(cursor: str | None) -> tuple[str, int]:
    if not cursor:
        return "", 0
    at, _, number = cursor.partition("/")
    if not (cursor.isascii() and at.endswith("Z") and number.isdigit() and len(number) < 19):
        hint = "Pass the `cursor` of the last answer as it is, or none to start again."
        raise BadInput("usage.invalid", "that is no cursor", hint)
    return at, int(number)
