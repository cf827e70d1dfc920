"""The one thread on which tools run, in the order of their calls."""

import asyncio
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

Result = TypeVar("Result")

_IDLE_SECONDS = 60
_GRACE_SECONDS = 2


class Worker:
    """Runs jobs on one thread, and `release` there after an idle minute and at the end."""

    def __init__(self, release: Callable[[], None]) -> None:
        self._release = release
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._jobs = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="tools", daemon=True)
        self._thread.start()

    async def run(self, job: Callable[[], Result]) -> Result:
        """Return the job's result. A job that is cancelled while it waits never starts."""
        future: Future[Result] = Future()
        self._jobs.put((job, future))
        return await asyncio.wrap_future(future)

    def stop(self) -> None:
        """Wait briefly for unfinished work. Every write is atomic, so it is safe to cut off."""
        self._jobs.put(None)
        self._thread.join(_GRACE_SECONDS)

    def _work(self) -> None:
        while waiting := self._next():
            job, future = waiting
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
        self._release()

    def _next(self) -> tuple[Callable[[], Any], Future[Any]] | None:
        try:
            return self._jobs.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            self._release()
            return self._jobs.get()
