"""Where a checkout's index is, and whether a database is that index. Hooks import this module."""

import json
import os
import sqlite3

from ivar_memory.index.schema import APPLICATION_ID, FILE, VERSION
from ivar_memory.repo.hall import Hall
from ivar_memory.storage.sqlite import has_code, label, read_meta


def index_file(hall: Hall) -> str:
    return os.path.join(hall.local_state, FILE)


def belongs(db: sqlite3.Connection, hall: Hall) -> bool:
    """Whether this release made the database, in this very checkout."""
    is_alike = label(db) == (APPLICATION_ID, VERSION) and not has_code(db)
    return is_alike and read_meta(db, "checkout") == checkout_key(hall)


def checkout_key(hall: Hall) -> str:
    """What an index that came with a clone, and could lie to the gate, cannot have known."""
    folders = filter(os.path.isdir, (hall.git_dir, hall.local_state))
    return ascii([hall.root, *(os.stat(folder).st_ino for folder in folders)])


def sources_key(hall: Hall) -> str:
    """The settings that decide which files are pages, as the index notes them."""
    return json.dumps([[each.path, each.kind, each.stale] for each in hall.settings.sources])
