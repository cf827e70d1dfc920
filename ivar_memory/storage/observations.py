"""Adding observations to `memory.db` and removing them, keeping its other tables in step."""

from __future__ import annotations

import json
import sqlite3
from datetime import datetime

from ivar_memory.storage.events import ENDED, STARTED, TOOL
from ivar_memory.storage.sqlite import Transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from ivar_memory.storage.events import Event

Row = tuple[str | None, ...]

# What the hooks capture. Every other event is one of the tool's own, and is kept for good.
CAPTURED = "event GLOB 'session.*'"

_TIMESTAMP_LENGTH = len("2030-01-31T12:00:00.000Z")
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def row_of(fields: Mapping[str, Any]) -> Row:
    """An event's fields in the table's order. Raises KeyError, TypeError or ValueError."""
    needed = key, at, event, text = fields["id"], fields["at"], fields["event"], fields["text"]
    optional = fields["session"], fields["provider"], fields["worktree"], fields["feature"]
    "".join(needed)  # The quickest way to see that all are text.
    "".join(filter(None, optional))
    datetime.fromisoformat(at)
    if not (len(at) == _TIMESTAMP_LENGTH and "1971" < at < "3000" and at[-1] == "Z"):
        raise ValueError("not a moment")
    if not isinstance(fields["data"], dict):
        raise ValueError("not an event")
    return (key, at, event, *[value or None for value in optional], text, _encode(fields["data"]))


def scrubbed(text: str) -> str:
    """Text that SQLite takes: half a surrogate pair becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def scrubbed_row(row: Row) -> Row:
    return tuple(value and scrubbed(value) for value in row)


def add_event(db: sqlite3.Connection, event: Event) -> None:
    """Store one event, which is already redacted, as part of any open transaction."""
    add_rows(db, [scrubbed_row(row_of(event.fields()))])


def add_rows(db: sqlite3.Connection, rows: Iterable[Row]) -> int:
    """Store the rows that are not there yet, and count them."""
    with Transaction(db):
        (last,) = db.execute("SELECT coalesce(max(id), 0) FROM observations").fetchone()
        db.executemany(
            "INSERT OR IGNORE INTO observations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows
        )
        _drop_repeated_ends(db, last)
        added = db.execute(
            "INSERT INTO observed (rowid, text) SELECT id, text FROM observations WHERE id > ?",
            (last,),
        ).rowcount
        _update_sessions(db, last)
        _name_agents(db, last)
    return added


def remove(db: sqlite3.Connection, condition: str, values: tuple[str, ...]) -> int:
    """Delete the observations that meet an SQL condition, and count them."""
    with Transaction(db):
        db.execute(
            f"""INSERT INTO observed (observed, rowid, text)
            SELECT 'delete', id, text FROM observations WHERE {condition}""",
            values,
        )
        return db.execute(f"DELETE FROM observations WHERE {condition}", values).rowcount


def _drop_repeated_ends(db: sqlite3.Connection, last: int) -> None:
    """Delete each end of a session that directly follows another. Some clients repeat it."""
    db.execute(
        f"""DELETE FROM observations AS new WHERE id > :last AND event = :end AND :end = (
            SELECT event FROM observations
            WHERE session = new.session AND (at, id) < (new.at, new.id) AND {CAPTURED}
            ORDER BY at DESC, id DESC LIMIT 1
        )""",
        {"last": last, "end": ENDED},
    )


def _update_sessions(db: sqlite3.Connection, last: int) -> None:
    """Update each session from its latest event by time, since events arrive in any order."""
    new_events = db.execute(
        f"""SELECT session, min(at), count(*), max(provider), max({CAPTURED}),
            max(event = ? AND json_extract(data, '$.action') IN ('edit', 'shell')) IS 1
        FROM observations NOT INDEXED WHERE id > ? AND session IS NOT NULL GROUP BY session""",
        (TOOL, last),
    )
    for session, first, count, provider, is_captured, worked in new_events.fetchall():
        if not is_captured:
            db.execute(
                "UPDATE sessions SET events = events + ?, page_due = 1 WHERE id = ?",
                (count, session),
            )
            continue
        worktree, feature, at, event = db.execute(
            f"""SELECT worktree, feature, at, event FROM observations
            WHERE session = ? AND {CAPTURED} ORDER BY at DESC, id DESC LIMIT 1""",
            (session,),
        ).fetchone()
        db.execute(
            """INSERT INTO sessions
                (id, provider, worktree, feature, first_at, last_at, ended, worked, events)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET
                provider = coalesce(provider, excluded.provider),
                worktree = excluded.worktree,
                feature = excluded.feature,
                first_at = min(first_at, excluded.first_at),
                last_at = excluded.last_at,
                ended = excluded.ended,
                worked = worked OR excluded.worked,
                events = events + excluded.events,
                page_due = 1""",
            (session, provider, worktree, feature, first, at, event == ENDED, worked, count),
        )


def _name_agents(db: sqlite3.Connection, last: int) -> None:
    """Record each session's agent. One that is resumed without a name keeps its old one."""
    starts = db.execute(
        """SELECT json_extract(data, '$.agent'), session FROM observations NOT INDEXED
        WHERE id > ? AND event = ? ORDER BY at""",
        (last, STARTED),
    )
    db.executemany(
        "UPDATE sessions SET agent = coalesce(?, agent, provider) WHERE id = ?", starts.fetchall()
    )
