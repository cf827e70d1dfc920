"""`user.db`, which holds the person's own memories."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ivar_memory.base.errors import DAMAGED
from ivar_memory.base.user import User
from ivar_memory.context.standing.entries import USER, USER_FILE, EntryStore
from ivar_memory.storage.memory_db import ENTRIES
from ivar_memory.storage.salvage import UNFINISHED, set_aside
from ivar_memory.storage.sqlite import connect, damage_in, label_of
from ivar_memory.upkeep.checks.problem import Problem

CORRUPT = "memory.user_db_corrupt"


def database(user: User) -> Iterator[Problem]:
    file, cause = _file(user), None
    if os.path.exists(file + UNFINISHED):
        cause = "its mending was cut short"
    elif os.path.exists(file) and os.path.getsize(file):
        # Where the label can be read, `EntryStore` refuses another program's or a newer file.
        with _opened(user) if label_of(file) else closing(connect(file)) as db:
            cause = damage_in(db, ENTRIES)
    if cause:
        yield Problem(CORRUPT, "error", f"{file} is damaged ({cause})", DAMAGED)


def set_database_aside(user: User) -> None:
    set_aside(_file(user), lambda: _opened(user))


def _file(user: User) -> str:
    return os.path.join(user.data_folder, USER_FILE)


@contextmanager
def _opened(user: User) -> Iterator[sqlite3.Connection]:
    with EntryStore(None, user) as entry_store:
        yield entry_store.db(USER)
