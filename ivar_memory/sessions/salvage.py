"""Setting a damaged `memory.db` aside, and copying what can be read of it into a new one."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from ivar_memory import state
from ivar_memory.db import Transaction, connect_read_only, files_of
from ivar_memory.hall import Hall
from ivar_memory.store import Row, add_rows, row_of

_FIELDS = ("id", "at", "event", "session", "provider", "worktree", "feature", "text", "data")
_DERIVED = ("meta", "observations", "observed", "sessions")
_DAMAGE = (sqlite3.Error, ValueError, TypeError)


def set_aside(hall: Hall) -> str:
    """Give the file's new name. It is never deleted."""
    file = state.state_file(hall)
    aside = f"{file}.corrupt-{time.strftime('%Y%m%d', time.gmtime())}-{os.urandom(3).hex()}"
    is_trusted = not state.is_committed(hall, state.FILE)
    for old_name, new_name in zip(files_of(file), files_of(aside), strict=True):
        with suppress(FileNotFoundError):
            os.rename(old_name, new_name)
    with state.open_state(hall) as db:
        if is_trusted:
            with suppress(*_DAMAGE), closing(connect_read_only(aside)) as old:
                old.execute("PRAGMA writable_schema = ON")  # Reads a file that was cut short.
                _copy(old, db)
    return aside


def _copy(old: sqlite3.Connection, db: sqlite3.Connection) -> None:
    add_rows(db, _observations(old))
    tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    with Transaction(db):
        for (table,) in tables:
            if table.partition("_")[0] in (*_DERIVED, "sqlite"):
                continue
            for row in _readable(old, f'SELECT * FROM "{table}"'):
                with suppress(*_DAMAGE):
                    db.execute(f'INSERT INTO "{table}" VALUES ({",".join("?" * len(row))})', row)


def _observations(old: sqlite3.Connection) -> Iterator[Row]:
    """From both ends, since reading stops at the first damage."""
    for order in ("ASC", "DESC"):
        for _, *row, data in _readable(old, f"SELECT * FROM observations ORDER BY id {order}"):
            with suppress(*_DAMAGE):
                yield row_of(dict(zip(_FIELDS, (*row, json.loads(data)), strict=True)))


def _readable(old: sqlite3.Connection, query: str) -> Iterator[tuple[Any, ...]]:
    with suppress(*_DAMAGE):
        yield from old.execute(query)
