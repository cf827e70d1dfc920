"""The index: a cache of the pages that follows the files, and is rebuilt on any doubt."""

import json
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from ivar_memory.anchors.cache import SCHEMA as PARSE_CACHE
from ivar_memory.base.errors import EnvironmentFailure, IvarError
from ivar_memory.index import file
from ivar_memory.index.refresh import refresh
from ivar_memory.index.schema import NULLABLE, TABLES
from ivar_memory.pages.model import Relation, Span
from ivar_memory.pages.place import Place
from ivar_memory.repo.hall import Hall
from ivar_memory.storage.sqlite import (
    DamagedIndex,
    connect,
    damage_in,
    decoding_rows,
    is_busy,
    read_meta,
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# A garbled cell that no decoder reads causes one of these wherever it is used. So does a bug.
_BUG_OR_DAMAGE = (ValueError, TypeError, LookupError, AttributeError)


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
            file.check_owner(hall)
        except EnvironmentFailure as problem:
            self.problem = problem
        self._open()

    def rebuild(self) -> None:
        """Start again from the files."""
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
        """Standard error is free behind every door, whatever its answer looks like."""
        shown = "".join(letter if letter.isprintable() else " " for letter in message)
        print(f"warning: {shown}", file=sys.stderr)

    def heal(self, work: Callable[[], Result]) -> Result:
        """Do work that is safe to repeat: on this index, else a rebuilt one, else one in memory."""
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
        self.db, self.in_memory = file.open_memory(self.hall, seeded=False), True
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
                self.db = file.open_file(self.hall, discard)
                self._build = read_meta(self.db, "build")
                return
            except (OSError, sqlite3.Error):  # A read-only checkout, most likely.
                pass
        seeded = not (self.problem or self.in_memory or discard)
        self.db, self.in_memory = file.open_memory(self.hall, seeded=seeded), True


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


class PageFacts(NamedTuple):
    """What is known of a page without parsing it. `key` is the blob id of its bytes."""

    place: Place
    key: str
    title: str
    expires_at: str | None
    relations: tuple[Relation, ...]
    spans: tuple[Span, ...]
    body_line: int


@contextmanager
def open_index(hall: Hall, *, verify: bool = True) -> Iterator[Index]:
    """The index, with its pages up to date. Anchors are refreshed by those who need them.

    Verifying reads the whole file. A caller that only uses `healing` functions can do without.
    """
    hall.settings  # noqa: B018  Bad settings are refused before any file is made.
    index = Index(hall)
    try:
        if index.problem:
            index.warn(f"{index.problem.message}. {index.problem.hint}")
        if verify:
            index.heal(index.verify)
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


@healing
def page_facts(index: Index) -> dict[str, PageFacts]:
    """Every page of the repository, by path. Session pages are none."""
    rows = index.db.execute(
        """SELECT path, place, key, title, expires_at, relations, spans, body_line
        FROM pages JOIN details ON page = id WHERE kind != 'session' ORDER BY path"""
    )
    with decoding_rows():
        return {
            path: PageFacts(
                Place(*json.loads(place)),
                key,
                title,
                expires_at,
                tuple(Relation(*relation) for relation in json.loads(relations)),
                tuple(Span(*span) for span in json.loads(spans)),
                body_line,
            )
            for path, place, key, title, expires_at, relations, spans, body_line in rows
        }
