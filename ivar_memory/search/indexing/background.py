"""Bringing the index up to date for hooks, which never do that themselves."""

import sqlite3

from ivar_memory.errors import EnvironmentFailure
from ivar_memory.hall import Hall, prepare_state
from ivar_memory.lock import Lock
from ivar_memory.search.anchoring.bindings import keep_bound
from ivar_memory.search.anchoring.drift import DriftJudge, judge_all
from ivar_memory.search.index import open_index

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
