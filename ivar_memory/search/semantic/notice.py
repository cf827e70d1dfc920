"""Saying once, and not on every run, that search goes on by words."""

import os
from contextlib import suppress

from ivar_memory.base.errors import IvarError
from ivar_memory.base.files import read_inside, write_atomic
from ivar_memory.index.database import Index
from ivar_memory.repo.hall import Hall, prepare_state

_FILE = "semantic.warned"


def say_once(index: Index, problem: IvarError) -> None:
    """Where local state cannot be written, it is said every time."""
    hall, code = index.hall, problem.code.encode()
    with suppress(OSError, IvarError):
        file = hall.shared_file(_FILE)
        if read_inside(hall.shared_state, file, 100) == code:
            return
        prepare_state(hall.shared_state)
        write_atomic(file, code, replace=True)
    index.warn(f"searching by words alone: {problem.message}. {problem.hint}")


def forget(hall: Hall) -> None:
    """All is well, so the next fault is news."""
    with suppress(OSError, IvarError):
        os.unlink(hall.shared_file(_FILE))
