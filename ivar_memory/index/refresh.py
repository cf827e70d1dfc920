"""Bringing the index's pages up to date with the files."""

import itertools
import json
import os
import sqlite3
import time
from collections.abc import Iterator

from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.base.files import blob_id
from ivar_memory.index import pages
from ivar_memory.index.freshness import summary
from ivar_memory.index.identity import sources_key
from ivar_memory.index.progress import with_progress
from ivar_memory.index.stamps import settled_stamp, stamp
from ivar_memory.pages.place import Place
from ivar_memory.pages.places import place_of, read_bytes, scan, session_place
from ivar_memory.pages.sessions import is_session_path, scan_sessions
from ivar_memory.repo.hall import STATE, Hall
from ivar_memory.storage.sqlite import Transaction, decoding_rows, read_meta, write_meta

Files = dict[str, os.stat_result]


def refresh(hall: Hall, db: sqlite3.Connection) -> None:
    """Takes no write lock when nothing has changed, and is all or nothing when something has."""
    # Taken first, the summary is out of date if a file changes while the pages are read.
    sources, (started, now) = sources_key(hall), summary(hall)
    if (read_meta(db, "sources"), read_meta(db, "files")) == (sources, now):
        return
    with Transaction(db):
        if read_meta(db, "sources") != sources:
            pages.remove_all(db)
            write_meta(db, "sources", sources)
        sessions, is_sure = _trusted_sessions(hall, db)
        if _follow_files(hall, db, scan(hall) | sessions, started):
            _find_successors(db)
        is_sure &= not db.execute("SELECT 1 FROM pages WHERE stamp IS NULL").fetchone()
        write_meta(db, "files", now if is_sure else "")


def places(db: sqlite3.Connection) -> dict[int, Place]:
    found = db.execute("SELECT page, place FROM details")
    with decoding_rows():
        return {page: Place(*json.loads(place)) for page, place in found}


def _trusted_sessions(hall: Hall, db: sqlite3.Connection) -> tuple[Files, bool]:
    """The session pages, less any that came with the repository, and whether git could tell."""
    found = scan_sessions(hall)
    known = dict(db.execute("SELECT path, stamp FROM pages WHERE kind = 'session'"))
    changed = {path for path, status in found.items() if known.get(path) != stamp(status)}
    if not changed:
        return found, True
    from ivar_memory.storage.memory_db import committed_state, is_among

    try:
        committed = committed_state(hall)
    except EnvironmentFailure:
        return {path: status for path, status in found.items() if path in known}, False
    foreign = {path for path in changed if is_among(path[len(STATE) + 1 :], committed)}
    return {path: status for path, status in found.items() if path not in foreign}, True


def _follow_files(hall: Hall, db: sqlite3.Connection, found: Files, started: int) -> bool:
    """`found` was listed after `started`. Returns whether any page came, went or changed."""
    known, scanned = dict(db.execute("SELECT path, stamp FROM pages")), time.time_ns()
    due = sorted(path for path, status in found.items() if known.get(path) != stamp(status))
    touched: list[tuple[str | None, str]] = []
    keys = {path: _row(db, path) for path in due if path in known}

    def read() -> Iterator[tuple[tuple[str, str | None, bool], Place, bytes]]:
        for path in with_progress(due, len(due), "Reading pages"):
            place = session_place(path) if is_session_path(path) else place_of(path, hall.settings)
            if not place:
                continue
            new_stamp = settled_stamp(found[path], started, scanned)
            try:
                data = read_bytes(hall, path)
            except OSError:  # It still has a name to be found by, and `lint` says what is wrong.
                data, new_stamp = b"", None
            key = blob_id(data)
            if path not in keys or key != keys[path][1]:
                yield (key, new_stamp, b"\r" in data), place, data
            elif new_stamp != known[path]:
                touched.append((new_stamp, path))

    edited = read()
    if changed := list(itertools.islice(edited, 1)):  # The parsers are slow to import.
        from ivar_memory.index.parsing import rows_of_each

        for facts, new in rows_of_each(itertools.chain(changed, edited), len(due)):
            key, new_stamp, has_returns = facts
            if old := keys.get(new.path):
                pages.replace(db, old[0], new, key, new_stamp, has_returns=has_returns)
            else:
                pages.add(db, new, key, new_stamp)
    db.executemany("UPDATE pages SET stamp = ? WHERE path = ?", touched)
    gone = known.keys() - found.keys()
    for path in gone:
        pages.remove(db, _row(db, path)[0])
    return bool(changed or gone)


def _row(db: sqlite3.Connection, path: str) -> tuple[int, str]:
    page_id, key = db.execute("SELECT id, key FROM pages WHERE path = ?", (path,)).fetchone()
    return page_id, key


def _find_successors(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM successors")
    claims = db.execute("SELECT page, target FROM links WHERE via = 'supersedes'").fetchall()
    if not claims:
        return
    from ivar_memory.pages.names import PageNames

    by_id = places(db)
    ids = {place.path: page for page, place in by_id.items()}
    names = PageNames(by_id.values())
    for successor, target in claims:
        if (place := names.lookup(target)) and ids[place.path] != successor:
            db.execute("REPLACE INTO successors VALUES (?, ?)", (ids[place.path], successor))
