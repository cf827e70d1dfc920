"""Opening the observations, brought up to date, and recording the tool's own events."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from ivar_memory.base.errors import DAMAGED, BadInput, IvarError, sqlite_hint
from ivar_memory.base.secrets.redact import env_values, redact
from ivar_memory.repo.hall import Hall
from ivar_memory.sessions import plain_git, spool
from ivar_memory.sessions.active import active_session
from ivar_memory.sessions.drain import DRAIN, drain
from ivar_memory.sessions.retention import is_sweep_due, sweep
from ivar_memory.sessions.write_pages import write_due_pages
from ivar_memory.storage.events import MAX_TEXT, Event
from ivar_memory.storage.memory_db import open_state, state_file
from ivar_memory.storage.observations import add_event

PAGE_WRITTEN = "page.written"
REVIEW_CONFIRMED = "review.confirmed"

_RECORD_TIMEOUT_SECONDS = 0.5


@contextmanager
def open_observations(hall: Hall, now: datetime) -> Iterator[sqlite3.Connection]:
    """Open `memory.db`, after draining the spool, sweeping, and writing due session pages."""
    with open_state(hall) as db:
        catch_up(hall, db, now)
        yield db


def catch_up(hall: Hall, db: sqlite3.Connection, now: datetime) -> list[str]:
    """Do whatever is due, and return the paths of the session pages that were written.

    A failing file or a full disk is noted for `doctor`, and the caller can still read.
    """
    step = DRAIN
    try:
        drain(hall, db)
        step = "reflog"
        plain_git.record_reflogs(hall, db, now)
        step = "sweep"
        if is_sweep_due(db, now):
            sweep(hall, db, now)
        step = "session page"
        return write_due_pages(hall, db, now)
    except (OSError, IvarError, sqlite3.OperationalError) as error:
        if sqlite_hint(error) == DAMAGED:
            raise
        spool.note_failure(hall, step, str(error))
        return []


def catch_up_if_recorded(hall: Hall, now: datetime) -> None:
    """Run `catch_up`, unless nothing was ever recorded: then it creates no file."""
    if has_observations(hall):
        with open_state(hall) as db:
            catch_up(hall, db, now)


def has_observations(hall: Hall) -> bool:
    """Return whether anything may have been recorded. This creates no file."""
    return os.path.exists(state_file(hall)) or spool.has_events(hall)


def record(
    hall: Hall,
    event: str,
    text: str,
    now: datetime,
    *,
    session: str | None = None,
    data: Mapping[str, Any] | None = None,
    feature: str | None = None,
) -> None:
    """Store one of the tool's own events, redacted. Never raises.

    `session` defaults to the worktree's only active session. If the database cannot take the event
    now, it goes to the spool.
    """
    try:
        known = env_values(hall.root)

        def clean(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {key: clean(item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return [clean(item) for item in value]
            return redact(value, known, MAX_TEXT) if isinstance(value, str) else value

        recorded = Event(hall, event, clean(text), now.timestamp(), session, data=clean(data))
        recorded.feature = feature or recorded.feature
        try:
            with open_state(hall, _RECORD_TIMEOUT_SECONDS) as db:
                recorded.session = session or _likely_session(hall, db, now)
                plain_git.remove_reflog_duplicate(db, recorded)
                add_event(db, recorded)
        except IvarError:
            spool.append(hall, recorded)
    except Exception as error:
        spool.note_failure(hall, event, str(error))


def _likely_session(hall: Hall, db: sqlite3.Connection, now: datetime) -> str | None:
    drain(hall, db)
    try:
        return active_session(db, hall, now)
    except BadInput:  # Several are active.
        return None
