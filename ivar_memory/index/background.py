"""Bringing the index up to date for hooks, which never do that themselves."""

import sqlite3

from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.index.anchors import keep_bound
from ivar_memory.index.database import open_index
from ivar_memory.index.drift_cache import DriftJudge, judge_all
from ivar_memory.repo.hall import Hall, prepare_state
from ivar_memory.storage.lock import Lock

LOCK = "refresh.lock"


def refresh_for_hooks(hall: Hall, judge: DriftJudge | None = None) -> None:
    """Pages, anchors and, with a judge, drift. It does nothing while another process does it."""
    lock = Lock(LOCK)
    try:
        prepare_state(hall.local_state)
        if lock.is_ours(hall.local_state):
            with open_index(hall, verify=False) as index:
                if not index.in_memory:
                    keep_bound(index)
                    judge_all(index, judge)
    except (OSError, EnvironmentFailure, sqlite3.OperationalError):
        return  # With nowhere to keep an index, hooks have none to read. `doctor` says why.
    finally:
        lock.release()
