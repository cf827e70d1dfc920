"""Protecting a command from a grammar that crashes or hangs.

Grammars are C code. Some input makes one crash, loop for ever or take gigabytes, and no callback
can stop that. So a copy of this process tries each parse first, under limits that end it.
"""

import faulthandler
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress

MOST_MEMORY = 300 << 20  # Beyond what the process had. Only Linux enforces it.
MOST_WAIT = 20  # Seconds by the clock: the only limit where CPU time cannot be limited.

_is_limited = False


def survives(parse: Callable[[], object], size: int) -> bool:
    """Whether parsing so many bytes ends within the limits. True where that cannot be tried."""
    if sys.platform == "win32":
        return True
    if _is_limited:
        _limit_time(size)
        return True
    try:
        # Forking beside other threads is safe here: the copy only parses, and takes no lock.
        with warnings.catch_warnings(action="ignore"):
            copy = os.fork()
        if not copy:
            try:
                gc.disable()  # A finalizer would act on the original's files and processes.
                limit_this_process()
                _limit_time(size)
                parse()
            except MemoryError:
                os._exit(1)
            finally:
                os._exit(0)
        return not os.waitpid(copy, 0)[1]
    except OSError:
        return True


def limit_this_process() -> None:
    """Apply the limits to this process. Only for a worker, whose parent survives its death."""
    global _is_limited
    if sys.platform == "win32" or _is_limited:
        return
    import resource

    _is_limited = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # A grammar's last words are no message of ours.
    with suppress(OSError, ValueError), open("/proc/self/statm", "rb") as sizes:
        most = int(sizes.read().split()[0]) * resource.getpagesize() + MOST_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (most, most))


def cpu_seconds(size: int) -> float:
    """Several times what real code takes. CPU time, so that a busy machine gives equal answers."""
    return 2 + 2 * size / (1 << 20)


def _limit_time(size: int) -> None:
    if sys.platform != "win32":
        for alarm in (signal.SIGPROF, signal.SIGALRM):
            signal.signal(alarm, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds(size))
        signal.alarm(MOST_WAIT)
