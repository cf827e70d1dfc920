"""Refreshing the mirror for the sessions whose end a drain has stored. Hooks import this."""

from __future__ import annotations

import os

from ivar_memory.sessions import spool
from ivar_memory.storage.events import ENDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from ivar_memory.repo.hall import Hall

STEP = "native memory"  # Its name among the failures.


def mirror_ended(hall: Hall, db: sqlite3.Connection, last: int) -> None:
    """For the observations after `last`. Never raises: a failure is noted for `doctor`."""
    try:
        ended = db.execute(
            """SELECT DISTINCT provider, worktree, agent FROM sessions WHERE id IN (
                SELECT session FROM observations NOT INDEXED WHERE id > ? AND event = ?
            )""",
            (last, ENDED),
        ).fetchall()
    except Exception as error:
        spool.note_failure(hall, STEP, str(error))
        return
    for provider, worktree, agent in ended:
        try:
            _refresh(hall, provider, worktree, agent)
        except Exception as error:
            spool.note_failure(hall, STEP, str(error))


def _refresh(hall: Hall, provider: str, worktree: str | None, agent: str | None) -> None:
    from ivar_memory.base.user import User
    from ivar_memory.providers import WITH_MEMORY_FOLDER, memory_of

    if provider not in WITH_MEMORY_FOLDER:
        return
    user = User(os.environ)
    live = memory_of(provider).folder(hall, user, worktree=worktree)
    if os.path.isdir(live) and os.listdir(live):
        from ivar_memory.sessions.native.mirror import Mirror

        # The draining process may be another agent's, so its variable says nothing.
        mirror = Mirror(hall, user, provider, agent or provider, live)
        mirror.refresh()
        if mirror.failure:
            raise mirror.failure
