"""Starting the refresh that `__main__` runs. Hooks import this module."""

import os
import subprocess
import sys
from collections.abc import Iterable

from ivar_memory.repo.hall import Hall


def start_refresh(hall: Hall, first: Iterable[str] = ()) -> None:
    """Refresh the index in a process that outlives this one and holds none of its pipes.

    It begins with the pages `first`, which someone is waiting for.
    """
    subprocess.Popen(
        [sys.executable, "-P", "-m", "ivar_memory.staleness", hall.root, *first],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.dirname(sys.executable),  # Windows cannot remove a folder that is in use.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
