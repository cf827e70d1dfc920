"""Which worktree a call is about. One server can outlive its client's move to another."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime

from ivar_memory.base.errors import IvarError
from ivar_memory.repo.hall import Hall, find_hall
from ivar_memory.sessions.recording import has_observations, open_observations


class Worktrees:
    def __init__(self, folder: str, environ: Mapping[str, str]) -> None:
        self._folder = folder
        self._environ = environ

    def home(self) -> Hall | None:
        """Return the hall that the server started in, if there is one."""
        return next(self._halls([self._folder]), None)

    def of_caller(self, session: str, roots: Iterable[str], now: datetime) -> Hall:
        """Return the session's worktree, else a root's, else the server's, with fresh settings.

        Only a server that started in no repository takes its repository from the roots.
        """
        home = self.home()
        offered = [
            hall for hall in self._halls(roots) if not home or hall.common_dir == home.common_dir
        ]
        offered.sort(key=lambda hall: not home or hall.root != home.root)
        hall = offered[0] if offered else home or find_hall(self._folder, self._environ)
        if session and has_linked_worktrees(hall):
            for recorded in self._halls(_recorded_worktrees(hall, session, now)):
                if recorded.common_dir == hall.common_dir:
                    return recorded
        return hall

    def _halls(self, folders: Iterable[str]) -> Iterator[Hall]:
        for folder in folders:
            with suppress(IvarError, OSError, ValueError):
                yield find_hall(folder, self._environ)


def has_linked_worktrees(hall: Hall) -> bool:
    """Return whether the repository has linked worktrees."""
    return os.path.isdir(os.path.join(hall.common_dir, "worktrees"))


def _recorded_worktrees(hall: Hall, session: str, now: datetime) -> list[str]:
    """Return where hooks last saw a session. Database errors are left for `doctor` to report."""
    with suppress(IvarError, OSError):
        if has_observations(hall):
            with open_observations(hall, now) as db:
                query = "SELECT worktree FROM sessions WHERE id = ? AND worktree IS NOT NULL"
                return [folder for (folder,) in db.execute(query, (session,))]
    return []
