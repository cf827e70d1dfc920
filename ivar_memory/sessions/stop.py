"""Ending a session by hand."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from ivar_memory.base.records import Notice
from ivar_memory.handoffs.waiting import has_left_handoff
from ivar_memory.repo.hall import Hall
from ivar_memory.sessions.active import SESSION_STATE, active_session, state_parameters
from ivar_memory.sessions.timeline import find_session
from ivar_memory.sessions.write_pages import write_session_page
from ivar_memory.storage.events import ENDED, Event
from ivar_memory.storage.observations import add_event, scrubbed
from ivar_memory.storage.sqlite import Transaction


class Stopped(NamedTuple):
    """The result of a stop. `page` is None for a trivial session; `session`, if none was open."""

    session: str | None
    page: str | None
    warnings: list[Notice]


def stop_session(hall: Hall, db: sqlite3.Connection, now: datetime, name: str | None) -> Stopped:
    """End a session and write its page. The default is the worktree's active or last idle one."""
    session = (
        find_session(db, name)
        if name
        else active_session(db, hall, now) or _last_idle_session(db, hall, now)
    )
    if session is None:
        notice = Notice("session.none_active", "no session is open in this worktree")
        return Stopped(None, None, [notice])
    times = state_parameters(now)
    with Transaction(db):
        found = f"""SELECT provider, worktree, feature, last_at FROM sessions
            WHERE id = :id AND {SESSION_STATE} != 'ended'"""
        if row := db.execute(found, times | {"id": session}).fetchone():
            end = Event(hall, ENDED, "stopped by hand", now.timestamp(), session)
            end.provider, end.worktree, end.feature, last_at = row
            end.at = max(end.at, last_at) if last_at <= times["soon"] else end.at
            add_event(db, end)
    return Stopped(session, write_session_page(hall, db, session), _warnings(db, session))


def _warnings(db: sqlite3.Connection, session: str) -> list[Notice]:
    worked = db.execute("SELECT 1 FROM sessions WHERE id = ? AND worked", (session,)).fetchone()
    if not worked or has_left_handoff(db, session):
        return []
    message = "the session worked and left no handoff; `ivar-memory handoff begin` leaves one"
    return [Notice("session.handoff_missing", message)]


def _last_idle_session(db: sqlite3.Connection, hall: Hall, now: datetime) -> str | None:
    row = db.execute(
        f"""SELECT id FROM sessions WHERE worktree = :root AND {SESSION_STATE} = 'idle'
        ORDER BY last_at DESC""",
        state_parameters(now) | {"root": scrubbed(hall.root)},
    ).fetchone()
    return row[0] if row else None
