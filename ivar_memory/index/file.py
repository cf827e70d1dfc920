"""The index's file: whose it is, making it, and throwing it away.

It keeps SQLite's rollback journal and not a write-ahead log, so that it can be read from a
folder that cannot be written to.
"""

import os
import sqlite3
from contextlib import closing, suppress

from ivar_memory.anchors.cache import SCHEMA as PARSE_CACHE
from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.index.identity import belongs, checkout_key, index_file
from ivar_memory.index.schema import APPLICATION_ID, TABLES, VERSION
from ivar_memory.repo.hall import STATE_VARIABLE, Hall, prepare_state, refuse_link
from ivar_memory.storage.lock import held
from ivar_memory.storage.sqlite import (
    DamagedIndex,
    Transaction,
    apply_schema,
    connect,
    connect_read_only,
    files_of,
    is_busy,
    label_of,
    open_database,
    read_meta,
    write_meta,
)

OLDEST_SQLITE = (3, 31)  # The first with `PRAGMA trusted_schema`.

_LOCK = "index.lock"


def check_owner(hall: Hall) -> None:
    """Raise unless the index file is absent, or is one that this release may change."""
    file = index_file(hall)
    for path in (hall.local_state, os.path.join(hall.local_state, _LOCK), *files_of(file)):
        refuse_link(path)
    application, version = label_of(file) or (APPLICATION_ID, VERSION)
    if application != APPLICATION_ID:
        code, writer = "index.foreign", "another program"
    elif version > VERSION:
        code, writer = "index.newer", "a newer release of ivar-memory"
    else:
        return
    raise EnvironmentFailure(
        code,
        f"{file} was written by {writer}, so it is left as it is",
        f"Set {STATE_VARIABLE} to another folder, to keep an index there.",
    )


def open_file(hall: Hall, discard: str | None = None) -> sqlite3.Connection:
    """This checkout's index, made anew unless it is usable and is not the build `discard`."""
    prepare_state(hall.local_state)
    file = index_file(hall)
    if os.path.exists(file) and not os.access(file, os.W_OK):
        raise PermissionError(file)
    if db := _open_if_usable(hall, discard):
        return db
    # Of the processes that find it unusable together, only the first may delete it.
    with held(hall.local_state, _LOCK):
        if db := _open_if_usable(hall, discard):
            return db
        for each in files_of(file):
            with suppress(FileNotFoundError):
                os.unlink(each)
        return _open_new(file, hall)


def open_memory(hall: Hall, *, seeded: bool) -> sqlite3.Connection:
    """An index that lasts for one command. A seeded one starts as a copy of a usable file."""
    if seeded:
        db = connect(":memory:")
        with (
            suppress(sqlite3.Error, UnicodeDecodeError),
            closing(connect_read_only(index_file(hall))) as file,
        ):
            if belongs(file, hall):
                file.backup(db)
                _tune(db)
                return db
        db.close()
    return _open_new(":memory:", hall)


def empty(db: sqlite3.Connection, hall: Hall) -> None:
    """Make every table anew in the same file, which other processes may have open."""
    with Transaction(db):
        # Virtual tables go first, and take their own tables with them.
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage")
        for (name,) in tables.fetchall():
            if name.isidentifier() and not name.startswith("sqlite_"):
                db.execute(f'DROP TABLE IF EXISTS "{name}"')
        _create_tables(db, hall)


def _open_if_usable(hall: Hall, discard: str | None) -> sqlite3.Connection | None:
    def policy(db: sqlite3.Connection) -> None:
        if not belongs(db, hall) or read_meta(db, "build") == discard:
            raise DamagedIndex("it is outdated, or was built in another checkout")
        _tune(db)

    if not os.path.exists(index_file(hall)):
        return None
    try:
        return open_database(index_file(hall), policy)
    except UnicodeDecodeError:  # SQLite's error message quoted the damaged bytes.
        return None
    except sqlite3.Error as error:
        if is_busy(error):
            raise
        return None


def _open_new(file: str, hall: Hall) -> sqlite3.Connection:
    def policy(db: sqlite3.Connection) -> None:
        _require_features(db)
        db.execute("PRAGMA page_size = 8192")  # A row is often 2 KB, and 4 KB seldom holds two.
        _tune(db)
        _create_tables(db, hall)

    return open_database(file, policy)


def _require_features(db: sqlite3.Connection) -> None:
    try:
        db.execute("SELECT fts5_source_id(), json(1)")
    except sqlite3.OperationalError as error:
        if "no such function" not in str(error):
            raise
    else:
        if sqlite3.sqlite_version_info >= OLDEST_SQLITE:
            return
    raise EnvironmentFailure(
        "index.sqlite_unsupported",
        f"SQLite {'.'.join(map(str, OLDEST_SQLITE))} or newer is needed, with FTS5 and JSON, "
        f"and this Python's ({sqlite3.sqlite_version}) is older or was built without them",
        "Install ivar-memory with another Python, such as one from python.org or uv.",
    )


def _tune(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute("PRAGMA cache_size = -16000")  # KiB, taken only as needed.


def _create_tables(db: sqlite3.Connection, hall: Hall) -> None:
    with Transaction(db):
        apply_schema(db, (*TABLES, *PARSE_CACHE), APPLICATION_ID, VERSION)
        # Fewer and larger segments: a cold index then spends little time on merging them.
        db.execute("INSERT INTO words (words, rank) VALUES ('hashsize', 16000000)")
        write_meta(db, "checkout", checkout_key(hall))
        write_meta(db, "build", os.urandom(8).hex())
