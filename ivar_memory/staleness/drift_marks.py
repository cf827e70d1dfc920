"""Whether pages have drifted: from the index's cache where it can answer, else from the rules.

A query imports this module, so git and the rules are imported only when the cache has no answer.
"""

import sqlite3
from collections.abc import Sequence

from ivar_memory.base.errors import EnvironmentFailure, IvarError
from ivar_memory.index import drift_cache
from ivar_memory.index.anchors import ensure_bound
from ivar_memory.index.database import Index, healing, open_index
from ivar_memory.repo.hall import Hall, prepare_state
from ivar_memory.storage.lock import Lock

LOCK = "refresh.lock"


@healing
def drift_marks(index: Index, pages: Sequence[str]) -> dict[str, bool | None]:
    """Return whether each page has drifted, or None if that is unknown. Bind the pages first."""
    marks, outdated = drift_cache.look_up(index, pages)
    if outdated:
        from ivar_memory.staleness.drift import have_drifted

        try:
            marks |= have_drifted(index, outdated)
        except IvarError:  # Search works without git.
            return marks
        drift_cache.store(index, outdated, marks)
    return marks


@healing
def mark_all_pages(index: Index) -> None:
    """Cache an answer for every page, so that no query runs the rules. Bind the pages first."""
    drift_marks(index, drift_cache.citing_pages(index))


def refresh_for_hooks(hall: Hall, *, with_drift: bool = False) -> None:
    """Update the index for hooks, which only read it. Do nothing if another process is at it."""
    lock = Lock(LOCK)
    try:
        prepare_state(hall.local_state)
        if lock.try_acquire(hall.local_state):
            with open_index(hall, verify=False) as index:
                if not index.in_memory:
                    ensure_bound(index)
                    if with_drift:
                        mark_all_pages(index)
    except (OSError, EnvironmentFailure, sqlite3.OperationalError):
        return  # With nowhere to keep an index, hooks have none to read. `doctor` says why.
    finally:
        lock.release()
