"""Queries for the handoffs and messages that wait for a reader. Hooks import this module.

A reader with neither a provider nor a session is a person, who may take any item.
"""

import json
import sqlite3

HANDOFF = "handoff"
MESSAGE = "message"

# Conditions on `queue`, over the parameters :kind, :at, :feature, :provider and :session.
OPEN = "kind = :kind AND state = 'open' AND expires_at > :at"
IN_CALLERS_QUEUES = "(feature IS NULL OR feature = :feature OR to_session = :session)"
ADDRESSED = """(coalesce(to_session, to_provider) IS NULL OR coalesce(:session, :provider) IS NULL
    OR to_session = :session OR to_provider = :provider)"""
FROM_OTHERS = "(:session IS NULL OR from_session IS NOT :session OR to_session = :session)"
WAITING = f"{OPEN} AND {IN_CALLERS_QUEUES} AND {ADDRESSED} AND {FROM_OTHERS}"

# The newest handoff is taken first, as it is the most current. Messages go in the order sent.
# Rows are numbered in that order, whatever the clock said.
ORDER = {
    HANDOFF: "(to_session = :session) IS 1 DESC, (to_provider = :provider) IS 1 DESC, rowid DESC",
    MESSAGE: "rowid",
}


def open_handoffs(
    db: sqlite3.Connection,
    at: str,
    feature: str | None,
    provider: str | None,
    session: str | None,
    limit: int,
) -> tuple[int, list[tuple[str, str, list[str], str | None, str]]]:
    """Return how many handoffs the reader could accept, and the newest, its own first.

    Each is its id, summary, pending tasks, sender's provider and timestamp. `feature` may be any
    branch: the base has no queue of its own.
    """
    reader = {
        "kind": HANDOFF,
        "at": at,
        "feature": feature,
        "provider": provider,
        "session": session,
    }
    found = db.execute(f"SELECT rowid FROM queue WHERE {WAITING} ORDER BY {ORDER[HANDOFF]}", reader)
    numbers, newest = found.fetchall(), []
    for number in numbers[:limit]:
        query = "SELECT id, content, from_provider, created_at FROM queue WHERE rowid = ?"
        for id, content, sender, created_at in db.execute(query, number):
            said = json.loads(content)
            newest.append((id, said["summary"], said["pending_tasks"], sender, created_at))
    return len(numbers), newest


def waiting_messages(
    db: sqlite3.Connection, at: str, provider: str | None, session: str | None
) -> int:
    """Return how many messages the reader could pop."""
    reader = {"kind": MESSAGE, "at": at, "feature": None, "provider": provider, "session": session}
    return int(db.execute(f"SELECT count(*) FROM queue WHERE {WAITING}", reader).fetchone()[0])


def has_left_handoff(db: sqlite3.Connection, session: str) -> bool:
    """Return whether the session began a handoff that nobody has cancelled."""
    query = "SELECT 1 FROM queue WHERE from_session = ? AND +kind = ? AND state != 'cancelled'"
    return db.execute(query, (session, HANDOFF)).fetchone() is not None
