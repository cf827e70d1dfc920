"""A script that runs a local MCP server: `server_watchdog.py SECONDS BYTES COMMAND...`.

The SDK gives a server a process group of its own, which would outlive us if we were killed, and
reads all that it writes. This leads that group, and ends it when the server exits, the time is up
or it has written too much. It runs without site packages, and not on Windows, where the SDK's job
object ends the server.
"""

import os
import signal
import subprocess
import sys
import threading
from typing import IO

_LOG_BYTES = 1 << 16


def main(seconds: float, max_bytes: int, command: list[str]) -> None:
    server = subprocess.Popen(command, bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert server.stdout
    assert server.stderr
    answers, log = server.stdout, server.stderr

    def pass_answers() -> None:
        if not _copy(answers, sys.stdout.buffer, max_bytes):
            print(f"more than {max_bytes >> 20} MiB", file=sys.stderr, flush=True)
            server.kill()

    def pass_log() -> None:
        _copy(log, sys.stderr.buffer, _LOG_BYTES)
        while log.read(_LOG_BYTES):  # Otherwise the server would block on a full pipe.
            pass

    threads = [threading.Thread(target=job) for job in (pass_answers, pass_log)]
    for thread in threads:
        thread.start()
    server.wait(seconds)
    for thread in threads:
        thread.join(0.2)


def _copy(source: IO[bytes], target: IO[bytes], room: int) -> bool:
    """Copy up to `room` bytes, and return whether the source ended within them."""
    while room > 0 and (data := source.read(min(room, 1 << 16))):
        target.write(data)
        target.flush()
        room -= len(data)
    return room > 0


if __name__ == "__main__" and sys.platform != "win32":
    try:
        main(float(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)
