"""Bringing the index's pages up to date with the files."""

import itertools
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from ivar_memory.db import Transaction, read_meta, write_meta
from ivar_memory.errors import EnvironmentFailure
from ivar_memory.files import blob_id
from ivar_memory.hall import STATE, Hall
from ivar_memory.pages.place import Place
from ivar_memory.pages.places import place_of, read_bytes, scan, session_place
from ivar_memory.pages.sessions import is_session_path, scan_sessions
from ivar_memory.search.indexing import rows
from ivar_memory.search.indexing.progress import with_progress
from ivar_memory.search.indexing.stamps import settled_stamp, stamp
from ivar_memory.search.indexing.store import sources_key

_TIMES = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


class _Seen(NamedTuple):
    """The pages on disk, as they were at some moment after `started`."""

    started: int
    files: dict[str, os.stat_result]

    def stamps(self) -> dict[str, str]:
        return {path: stamp(status) for path, status in self.files.items()}

    def summary(self, sessions: dict[str, os.stat_result]) -> str:
        """Equal while all the stamps are, and several times quicker to compare."""
        files = self.files | sessions
        times = hash(tuple(map(_TIMES, files.values())))  # Of numbers: the same in each process.
        return f"{times} {zlib.crc32(os.fsencode(chr(0).join(files)))}"


def refresh(hall: Hall, db: sqlite3.Connection) -> None:
    """Takes no write lock when nothing has changed, and is all or nothing when something has."""
    sources = sources_key(hall)
    version, seen = _version(db), _look(hall)
    if read_meta(db, "sources") == sources and _is_current(hall, db, seen):
        return
    with Transaction(db):
        if _version(db) != version:  # Whoever wrote meanwhile may have seen newer files.
            seen = _look(hall)
        if read_meta(db, "sources") != sources:
            rows.remove_all(db)
            write_meta(db, "sources", sources)
        if _follow_files(hall, db, seen):
            _find_successors(db)


def places(db: sqlite3.Connection) -> dict[int, Place]:
    found = db.execute("SELECT page, place FROM details")
    return {page: Place(*json.loads(place)) for page, place in found}


def _version(db: sqlite3.Connection) -> object:
    return db.execute("PRAGMA data_version").fetchone()


def _look(hall: Hall) -> _Seen:
    return _Seen(time.time_ns(), scan(hall))


def _is_current(hall: Hall, db: sqlite3.Connection, seen: _Seen) -> bool:
    sessions = scan_sessions(hall)
    if read_meta(db, "files") == seen.summary(sessions):
        return True
    found = seen.stamps() | {path: stamp(status) for path, status in sessions.items()}
    known = dict(db.execute("SELECT path, stamp FROM pages"))
    known.update(json.loads(read_meta(db, "distrusted") or "{}"))
    return found == known


def _trusted_sessions(hall: Hall, db: sqlite3.Connection) -> dict[str, os.stat_result]:
    """The session pages, less any that came with the repository. Only a change asks git."""
    found = scan_sessions(hall)
    known = dict(db.execute("SELECT path, stamp FROM pages WHERE kind = 'session'"))
    changed = {path: stamp(status) for path, status in found.items()}.items() - known.items()
    distrusted = {}
    if changed:
        from ivar_memory.state import committed_state, is_among

        try:
            committed = committed_state(hall)
        except EnvironmentFailure:  # Without git, nothing new can be vouched for.
            return {path: status for path, status in found.items() if path in known}
        distrusted = {
            path: now for path, now in changed if is_among(path[len(STATE) + 1 :], committed)
        }
    write_meta(db, "distrusted", json.dumps(distrusted))
    return {path: status for path, status in found.items() if path not in distrusted}


def _follow_files(hall: Hall, db: sqlite3.Connection, seen: _Seen) -> bool:
    """Returns whether any page came, went or changed."""
    known = dict(db.execute("SELECT path, stamp FROM pages"))
    sessions = _trusted_sessions(hall, db)
    found, started, scanned = seen.files | sessions, seen.started, time.time_ns()
    stamps = seen.stamps() | {path: stamp(status) for path, status in sessions.items()}
    due = sorted(path for path, now in stamps.items() if known.get(path) != now)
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
        from ivar_memory.search.indexing.parsing import rows_of_each

        for facts, new in rows_of_each(itertools.chain(changed, edited), len(due)):
            key, new_stamp, has_returns = facts
            if old := keys.get(new.path):
                rows.replace(db, old[0], new, key, new_stamp, has_returns=has_returns)
            else:
                rows.add(db, new, key, new_stamp)
    db.executemany("UPDATE pages SET stamp = ? WHERE path = ?", touched)
    gone = known.keys() - found.keys()
    for path in gone:
        rows.remove(db, _row(db, path)[0])
    is_settled = not db.execute("SELECT 1 FROM pages WHERE stamp IS NULL").fetchone()
    write_meta(db, "files", seen.summary(sessions) if is_settled else "")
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
