"""The index as it is, for hooks: never built, never changed, and never waited for."""

from __future__ import annotations

import os
import sqlite3

from ivar_memory.index.identity import belongs, index_file, sources_key
from ivar_memory.index.stamps import git_stamp, stamp
from ivar_memory.storage.events import timestamp
from ivar_memory.storage.sqlite import connect_read_only, files_of, read_meta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ivar_memory.repo.hall import Hall

_TIMEOUT_SECONDS = 0.02
# Clients read these files themselves.
_INSTRUCTIONS = "('agents.md', 'claude.md', 'gemini.md')"


def open_as_is(hall: Hall) -> sqlite3.Connection | None:
    """One read-only state of the index; None when it is missing, busy or not this checkout's."""
    file = index_file(hall)
    if any(map(os.path.islink, (hall.local_state, *files_of(file)))):
        return None
    try:
        db = connect_read_only(file, _TIMEOUT_SECONDS)
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute("BEGIN")
        return db if belongs(db, hall) else None
    except (sqlite3.Error, UnicodeDecodeError):
        return None


def worth_offering(now: float) -> tuple[str, list[object]]:
    """An SQL condition on `pages`, and its values."""
    condition = f"""kind != 'session' AND (expires_at IS NULL OR expires_at > ?)
        AND pages.id NOT IN (SELECT page FROM successors)
        AND lower(pages.path) NOT IN {_INSTRUCTIONS}"""
    return condition, [timestamp(now)[:19] + "Z"]


def is_behind(hall: Hall, db: sqlite3.Connection | None) -> bool:
    """Whether pages have changed, or their anchors may have."""
    from ivar_memory.pages.places import scan

    found = {path: stamp(status) for path, status in scan(hall).items()}
    if db is None:
        return bool(found)
    known = dict(db.execute("SELECT path, stamp FROM pages WHERE kind != 'session'"))
    if found != known or read_meta(db, "sources") != sources_key(hall):
        return True
    return bool(found) and (has_unbound(db) or read_meta(db, "git") != git_stamp(hall))


def has_unbound(db: sqlite3.Connection) -> bool:
    unbound = "SELECT 1 FROM pages WHERE bound_to IS NULL AND kind != 'session'"
    return db.execute(unbound).fetchone() is not None
