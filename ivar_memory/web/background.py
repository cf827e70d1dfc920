"""Computing slow results in the background, so that no view waits for them."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from ivar_memory.base.errors import IvarError, explained

_TIMEOUT_SECONDS = 0.05
_FRESH_SECONDS = 2
_COST_FACTOR = 5  # A result also stays fresh for this many times as long as it took.


class Latest(NamedTuple):
    """The last result, if there is one. `is_pending` is true while a newer one is computed."""

    value: Any = None
    error: IvarError | None = None
    is_pending: bool = False


class BackgroundResult:
    """A result that is computed on a thread, and computed again when it is old."""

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
        self._good_until = ended + _FRESH_SECONDS + _COST_FACTOR * (ended - started)
