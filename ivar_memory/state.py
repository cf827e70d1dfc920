"""`memory.db`: what no file of the repository can give back. Hooks import this module.

It is migrated and never thrown away. All worktrees of a repository share one.
"""

from __future__ import annotations

import os
import sqlite3

from ivar_memory.db import (
    PATIENCE,
    Transaction,
    connect,
    connect_read_only,
    files_of,
    is_busy,
    label,
    label_of,
    read_meta,
    use_wal,
    write_meta,
)
from ivar_memory.errors import EnvironmentFailure
from ivar_memory.hall import STATE, STATE_VARIABLE, Hall, find_hall, prepare_state, refuse_link

FILE = "memory.db"
APPLICATION_ID = int.from_bytes(b"ivms")

_OBSERVATIONS = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE observations (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL,  -- The event's own id: one that is spooled twice is stored once.
        at TEXT NOT NULL,
        event TEXT NOT NULL,
        session TEXT,
        provider TEXT,
        worktree TEXT,
        feature TEXT,
        text TEXT NOT NULL,
        data TEXT NOT NULL,  -- A JSON object.
        UNIQUE (at, key)
    )""",
    "CREATE INDEX observations_by_session ON observations (session, at)",
    """CREATE VIRTUAL TABLE observed USING fts5(
        text, content = observations, content_rowid = id,
        tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        provider TEXT,
        worktree TEXT,  -- This and `feature` are those of its last event.
        feature TEXT,
        first_at TEXT NOT NULL,
        last_at TEXT NOT NULL,
        ended INTEGER NOT NULL,
        worked INTEGER NOT NULL,  -- It edited a file or ran a command.
        events INTEGER NOT NULL,
        page TEXT,  -- The slug of its page.
        page_due INTEGER NOT NULL DEFAULT 1  -- It has events that no page has seen.
    )""",
    "CREATE INDEX sessions_by_time ON sessions (last_at)",
)

_QUEUE = (
    """CREATE TABLE queue (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,  -- handoff or message
        state TEXT NOT NULL,  -- open, claimed or cancelled
        feature TEXT,  -- NULL is the hall's queue, which holds all messages.
        from_session TEXT,
        from_provider TEXT,
        to_session TEXT,
        to_provider TEXT,
        created_at TEXT NOT NULL,
        expires_at TEXT NOT NULL,
        closed_at TEXT,
        closed_by TEXT,  -- The session that claimed or cancelled it.
        content TEXT NOT NULL  -- A JSON object, redacted.
    )""",
    # It holds all that says who may claim an item, so that counting reads no content.
    """CREATE INDEX queue_by_reader ON queue
        (kind, state, expires_at, feature, to_session, to_provider, from_session, created_at)""",
    "CREATE INDEX queue_by_sender ON queue (from_session)",
)

# Standing context. The user's own database has this table too.
ENTRIES = (
    """CREATE TABLE entries (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        slot TEXT NOT NULL,  -- Empty: the default one.
        agent TEXT NOT NULL COLLATE NOCASE,  -- Empty: every agent.
        session TEXT NOT NULL,  -- Empty: every session.
        key TEXT NOT NULL,  -- Equal for duplicates.
        text TEXT NOT NULL,
        data TEXT NOT NULL,  -- A JSON object, with what only this kind has.
        origin_session TEXT,
        origin_turn INTEGER,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL,
        recalled INTEGER NOT NULL,
        recalled_at TEXT,
        UNIQUE (session, kind, slot, agent, key)
    )""",
)

# A session whose start was not seen, such as a subagent's, has no agent.
_AGENTS = (
    "ALTER TABLE sessions ADD COLUMN agent TEXT COLLATE NOCASE",
    """UPDATE sessions SET agent = provider WHERE EXISTS
        (SELECT 1 FROM observations WHERE session = sessions.id AND event = 'session.started')""",
)

# The database's version is the number of these that it has had. Append; never edit a released one.
MIGRATIONS: tuple[tuple[str, ...], ...] = (_OBSERVATIONS, _QUEUE, ENTRIES, _AGENTS)

_ELSEWHERE = f"Set {STATE_VARIABLE} to another folder, to keep local state there."


class open_state:  # A class, because `contextlib` is slow to import.
    """`with open_state(hall) as db:` gives the database, made and migrated as needed.

    In a read-only checkout it gives a copy that can only be read. SQLite's complaints about a
    damaged, locked, full or read-only file leave the block as an `EnvironmentFailure`.
    """

    def __init__(self, hall: Hall, patience: float = PATIENCE) -> None:
        self._hall = hall
        self._patience = patience

    def __enter__(self) -> sqlite3.Connection:
        check_owner(self._hall)
        try:
            opener = _open_file if _is_writable(self._hall) else open_copy
            self._db = opener(self._hall, self._patience)
        except UnicodeDecodeError as error:  # SQLite's complaint quoted the damaged bytes.
            raise damaged(self._hall, "it holds bytes that are no text") from error
        except sqlite3.Error as error:
            raise _explained(self._hall, error) or damaged(self._hall, str(error)) from error
        return self._db

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.Error) and (failure := _explained(self._hall, error)):
            raise failure from error


def state_file(hall: Hall) -> str:
    return os.path.join(hall.shared_state, FILE)


def check_owner(hall: Hall) -> None:
    """Raise unless the file is absent, or is one that this release may change."""
    refuse_link(hall.shared_state)
    for file in files_of(state_file(hall)):
        refuse_link(file)
    if found := label_of(state_file(hall)):
        _check_label(hall, *found)


def open_copy(hall: Hall, patience: float = PATIENCE) -> sqlite3.Connection:
    """A migrated copy in memory that refuses writes. The file is not changed."""
    db, file = connect(":memory:"), state_file(hall)
    if os.path.exists(file):
        # Reading a log takes files beside it. Without a log, all is in the file itself.
        source = connect_read_only(file, patience, immutable=not os.path.exists(file + "-wal"))
        try:
            source.backup(db)
        finally:
            source.close()
    _bring_up(hall, db)
    db.execute("PRAGMA query_only = ON")
    return db


def is_copy(db: sqlite3.Connection) -> bool:
    return not db.execute("SELECT length(file) FROM pragma_database_list").fetchone()[0]


def is_committed(hall: Hall, path: str) -> bool:
    """Whether a file of the shared state came with the repository. This runs git."""
    return is_among(path, committed_state(hall))


def committed_state(hall: Hall) -> set[str]:
    """What git tracks in the shared state, in lower case and relative to it. This runs git."""
    home, name = os.path.split(hall.shared_state)
    if name != STATE or not os.path.lexists(os.path.join(home, ".git")):
        return set()
    from ivar_memory.git import Git

    tracked = os.fsdecode(Git(find_hall(home, {})).run("ls-files", "-z")).lower().split("\0")
    return {path[len(STATE) + 1 :] for path in tracked if path.partition("/")[0] == STATE}


def is_among(path: str, committed: set[str]) -> bool:
    """A submodule is tracked as a folder, and brings all that lies in it."""
    parts = path.lower().split("/")
    return any("/".join(parts[:depth]) in committed for depth in range(len(parts) + 1))


def damaged(hall: Hall, cause: str) -> EnvironmentFailure:
    return EnvironmentFailure(
        "memory.db_corrupt",
        f"{state_file(hall)} is damaged ({cause})",
        "Run `ivar-memory doctor --fix`: it sets the file aside and saves what can be read.",
    )


def _is_writable(hall: Hall) -> bool:
    folder, file = hall.shared_state, state_file(hall)
    while not os.path.exists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return os.access(folder, os.W_OK) and (os.access(file, os.W_OK) or not os.path.exists(file))


def _open_file(hall: Hall, patience: float) -> sqlite3.Connection:
    prepare_state(hall.shared_state)
    db = connect(state_file(hall), patience)
    try:
        _bring_up(hall, db)
        use_wal(db, patience)  # Only now, so that the label is in the file and not in its log.
    except BaseException:
        db.close()
        raise
    return db


def _bring_up(hall: Hall, db: sqlite3.Connection) -> None:
    checkout = _checkout(hall)
    if label(db) == (APPLICATION_ID, len(MIGRATIONS)) and read_meta(db, "checkout") == checkout:
        return
    with Transaction(db):
        application, version = label(db)
        if application or db.execute("SELECT 1 FROM sqlite_master").fetchone():
            _check_label(hall, application, version)
            if read_meta(db, "checkout") != checkout and is_committed(hall, FILE):
                raise EnvironmentFailure(
                    "memory.db_foreign",
                    f"{state_file(hall)} came with the repository, so it is not trusted",
                    f"Take it out with `git rm {STATE}/{FILE}`. {_ELSEWHERE}",
                )
        for migration in MIGRATIONS[version:]:
            for statement in migration:
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        write_meta(db, "checkout", checkout)


def _checkout(hall: Hall) -> str:
    """What a database that came with a clone cannot have known. It spares asking git."""
    folders = [folder for folder in (hall.common_dir, hall.shared_state) if os.path.isdir(folder)]
    return ascii([(folder, os.stat(folder).st_ino) for folder in folders])


def _check_label(hall: Hall, application: int, version: int) -> None:
    if application != APPLICATION_ID:
        code, writer, hint = "memory.db_foreign", "another program", _ELSEWHERE
    elif version > len(MIGRATIONS):
        code, writer = "memory.schema_newer", "a newer release of ivar-memory"
        hint = f"Upgrade ivar-memory, or set {STATE_VARIABLE} to another folder."
    else:
        return
    message = f"{state_file(hall)} was written by {writer}, so it is left as it is"
    raise EnvironmentFailure(code, message, hint)


def _explained(hall: Hall, error: sqlite3.Error) -> EnvironmentFailure | None:
    name, file = getattr(error, "sqlite_errorname", ""), state_file(hall)
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or "decode to UTF-8" in str(error):
        return damaged(hall, str(error)[:80])
    if is_busy(error):
        hint = "Run the command again when that process is done."
        return EnvironmentFailure("memory.db_busy", f"another process holds {file}", hint)
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR")):
        hint = f"Check the permissions and the free space there. {_ELSEWHERE}"
        return EnvironmentFailure("memory.db_unwritable", f"{file}: {error}", hint)
    return None
