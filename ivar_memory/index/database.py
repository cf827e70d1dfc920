"""Opening the index, and rebuilding it when it is outdated or damaged.

The file keeps SQLite's rollback journal and not a write-ahead log, so that it can be read from a
folder that cannot be written to.
"""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from ivar_memory.anchors.cache import SCHEMA as PARSE_CACHE
from ivar_memory.base.errors import EnvironmentFailure, IvarError
from ivar_memory.index.pages import refresh
from ivar_memory.index.schema import (
    APPLICATION_ID,
    NULLABLE,
    TABLES,
    VERSION,
    checkout_key,
    index_file,
    is_own_index,
)
from ivar_memory.repo.hall import STATE_VARIABLE, Hall, prepare_state, refuse_link
from ivar_memory.storage.lock import held
from ivar_memory.storage.sqlite import (
    DamagedIndex,
    Transaction,
    apply_schema,
    connect,
    connect_read_only,
    damage_in,
    files_of,
    is_busy,
    label_of,
    open_database,
    read_meta,
    write_meta,
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# A garbled cell that no decoder reads causes one of these wherever it is used. So does a bug.
_BUG_OR_DAMAGE = (ValueError, TypeError, LookupError, AttributeError)

OLDEST_SQLITE = (3, 31)  # The first with `PRAGMA trusted_schema`.

_LOCK = "index.lock"


class Index:
    """An open index. `db` is replaced when the index is rebuilt, so do not keep it.

    `problem` says why the file was left alone, when it belongs to someone else.
    """

    db: sqlite3.Connection

    def __init__(self, hall: Hall) -> None:
        self.hall = hall
        self.problem: IvarError | None = None
        self.in_memory = False
        self._build: str | None = None
        self._healing = False
        try:
            check_owner(hall)
        except EnvironmentFailure as problem:
            self.problem = problem
        self._open()

    def rebuild(self) -> None:
        """Replace the index with a new one, and read every page into it."""
        self.db.close()
        self._open(discard=self._build)
        refresh(self.hall, self.db)

    def has(self, path: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM pages WHERE path = ?", (path,)).fetchone())

    def verify(self) -> None:
        """Read the whole file, and raise if its structure is damaged."""
        (verdict,) = self.db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise DamagedIndex(verdict)

    def warn(self, message: str) -> None:
        """Print a warning on standard error, which no entry point uses for its answer."""
        shown = "".join(letter if letter.isprintable() else " " for letter in message)
        print(f"warning: {shown}", file=sys.stderr)

    def heal(self, work: Callable[[], Result]) -> Result:
        """Run repeatable work. On damage, run it again on a rebuilt index, then in memory."""
        if self._healing:
            return work()
        self._healing = True
        try:
            return self._attempt(work)
        finally:
            self._healing = False

    def _attempt(self, work: Callable[[], Result]) -> Result:
        try:
            return self._run(work)
        except sqlite3.DatabaseError as error:
            is_locked = is_busy(error)
        if not is_locked:
            with suppress(sqlite3.DatabaseError):  # A full disk, most likely.
                self.rebuild()
                return self._run(work)
        self.db.close()
        self.db, self.in_memory = open_memory(self.hall, seeded=False), True
        refresh(self.hall, self.db)
        return work()

    def _run(self, work: Callable[[], Result]) -> Result:
        """Do the work. An ordinary exception counts as damage only if the file shows some."""
        try:
            return work()
        except _BUG_OR_DAMAGE as error:
            if cause := damage_in(self.db) or _garbled_table(self.db):
                raise DamagedIndex(cause) from error
            raise

    def _open(self, discard: str | None = None) -> None:
        if not (self.problem or self.in_memory):
            try:
                self.db = open_file(self.hall, discard)
                self._build = read_meta(self.db, "build")
                return
            except (OSError, sqlite3.Error):  # A read-only checkout, most likely.
                pass
        seeded = not (self.problem or self.in_memory or discard)
        self.db, self.in_memory = open_memory(self.hall, seeded=seeded), True


def _garbled_table(db: sqlite3.Connection) -> str | None:
    """Describe the first table that has a cell of the wrong type, or a row of no page."""
    model = connect(":memory:")
    try:
        for statement in (*TABLES, *PARSE_CACHE):
            model.execute(statement)
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
        for (table,) in model.execute(names):
            faults = ["0"]
            for _, name, kind, *_ in model.execute(f"PRAGMA table_info({table})"):
                # A cited path that is not UTF-8 is stored as a blob.
                if kind and (table, name) != ("anchors", "path"):
                    allowed = ["integer" if kind == "INT" else kind.lower()]
                    allowed += ["null"] if f"{table}.{name}" in NULLABLE else []
                    faults.append(f"typeof({name}) NOT IN ({str(allowed)[1:-1]})")
                if name == "page":
                    faults.append("page NOT IN (SELECT id FROM pages)")
            if db.execute(f"SELECT 1 FROM {table} WHERE {' OR '.join(faults)}").fetchone():
                return f"a row of its table {table} is garbled"
    finally:
        model.close()
    return None


@contextmanager
def open_index(hall: Hall, *, verify: bool = True, as_is: bool = False) -> Iterator[Index]:
    """The index, with its pages up to date. Anchors are refreshed by those who need them.

    Verifying reads the whole file. A caller that only uses `healing` functions can do without.
    `as_is` leaves the pages as they are, for a caller that checks each one that it uses.
    """
    hall.settings  # noqa: B018  Bad settings are refused before any file is made.
    index = Index(hall)
    try:
        if index.problem:
            index.warn(f"{index.problem.message}. {index.problem.hint}")
        if verify:
            index.heal(index.verify)
        if not as_is:
            index.heal(lambda: refresh(hall, index.db))
        yield index
    finally:
        index.db.close()


def healing(
    function: Callable[Concatenate[Index, Arguments], Result],
) -> Callable[Concatenate[Index, Arguments], Result]:
    """Make a function that reads the index rebuild it and start again on meeting damage."""

    @wraps(function)
    def healed(index: Index, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return index.heal(lambda: function(index, *args, **kwargs))

    return healed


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
    """Open the index file. Make a new one if it is unusable or its build id is `discard`."""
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
    """Open an index in memory. If `seeded`, it starts as a copy of a usable file."""
    if seeded:
        db = connect(":memory:")
        with (
            suppress(sqlite3.Error, UnicodeDecodeError),
            closing(connect_read_only(index_file(hall))) as file,
        ):
            if is_own_index(file, hall):
                file.backup(db)
                _tune(db)
                return db
        db.close()
    return _open_new(":memory:", hall)


def recreate_tables(db: sqlite3.Connection, hall: Hall) -> None:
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
        if not is_own_index(db, hall) or read_meta(db, "build") == discard:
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
