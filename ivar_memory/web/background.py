"""Answers that read the whole hall, worked out beside the views so that none waits for them."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from ivar_memory.base.errors import IvarError, explained

_TIMEOUT_SECONDS = 0.05
_FRESH = 2  # Seconds. A slow answer is kept for a multiple of what it cost.
_REST = 5


class Latest(NamedTuple):
    """`is_pending` while a newer answer is on its way. Before the first, there is no `value`."""

    value: Any = None
    error: IvarError | None = None
    is_pending: bool = False


class Later:
    def __init__(self, work: Callable[[], object]) -> None:
        self._work = work
        self._latest = Latest()
        self._good_until = 0.0
        self._thread: threading.Thread | None = None

    def get(self) -> Latest:
        if not (self._thread and self._thread.is_alive()) and time.monotonic() > self._good_until:
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()
            self._thread.join(_TIMEOUT_SECONDS)
        return self._latest._replace(is_pending=bool(self._thread and self._thread.is_alive()))

    def _run(self) -> None:
        started = time.monotonic()
        try:
            self._latest = Latest(self._work())
        except Exception as error:
            self._latest = Latest(error=explained(error))
        ended = time.monotonic()
        self._good_until = ended + _FRESH + _REST * (ended - started)
