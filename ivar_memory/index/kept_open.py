"""An index that a long-lived process keeps open between requests."""

import os

from ivar_memory.index.database import Index
from ivar_memory.index.identity import index_file
from ivar_memory.index.refresh import refresh
from ivar_memory.index.watch import Watch
from ivar_memory.repo.hall import Hall


class KeptIndex:
    """For one thread. It holds the index of the hall that was last asked for."""

    def __init__(self) -> None:
        self._open: tuple[Index, Watch] | None = None
        self._file: tuple[str, int] | None = None
        self._refreshed_for: object = None

    def current(self, hall: Hall) -> Index:
        """The hall's index, its pages up to date, and unverified: use `healing` functions."""
        hall.settings  # noqa: B018  Bad settings are refused before any file is made.
        if self._file != _identity(hall):  # Another worktree, or someone made the file anew.
            self.close()
        if self._open is None:
            self._open = Index(hall), Watch()
            self._file = _identity(hall)
            if problem := self._open[0].problem:
                self._open[0].warn(f"{problem.message}. {problem.hint}")
        index, watch = self._open
        index.hall = hall
        index.heal(lambda: self._refresh(index, watch))
        return index

    def close(self) -> None:
        if self._open:
            index, watch = self._open
            index.db.close()
            watch.close()
        self._open = self._refreshed_for = None

    def _refresh(self, index: Index, watch: Watch) -> None:
        # The version changes when another connection writes to the file.
        (version,) = index.db.execute("PRAGMA data_version").fetchone()
        state = (version, index.hall.settings.written)
        if watch.may_have_changed(index.hall) or state != self._refreshed_for:
            self._refreshed_for = None
            refresh(index.hall, index.db)
            self._refreshed_for = state


def _identity(hall: Hall) -> tuple[str, int]:
    try:
        return hall.root, os.lstat(index_file(hall)).st_ino
    except OSError:
        return hall.root, 0
