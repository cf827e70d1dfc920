"""Calling outside stores, each in a process that is killed at its timeout. Hooks import this."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from ivar_memory.base.errors import BadInput, EnvironmentFailure, IvarError
from ivar_memory.base.user import User
from ivar_memory.context.standing.entries import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any


_TIMEOUT_FACTORS = {"check": 3, "capture": 3}  # No turn waits for these, so they get longer.


class StoreCall:
    """A call of one method of a slot's store. Creating it starts the call in the background."""

    def __init__(self, user: User, slot: Entry, method: str, *arguments: str) -> None:
        if (store := slot.data["store"]) not in user.stores:
            raise BadInput(
                "slot.store_off",
                f"the store {store} is not turned on",
                f'To let text go to it, write {{"stores": ["{store}"]}} in {user.settings_file}.',
            )
        if (variable := slot.data["key_env"]) and not user.environ.get(variable):
            raise BadInput(
                "slot.key_missing",
                f"the slot {slot.key} takes its key from {variable}, which is not set",
                f"Set {variable} where ivar-memory and your agent start.",
            )
        self._name = slot.key
        self._seconds = slot.data["timeout"] * _TIMEOUT_FACTORS.get(method, 1)
        self._deadline = time.time() + self._seconds
        job = slot.data | {"method": method, "arguments": arguments, "deadline": self._deadline}
        # A file, since a pipe stays open for as long as any grandchild holds it.
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = start_process(user, "store_process", job, self._output)

    def answer(self) -> Any:
        """Wait for the method's result. Raises `IvarError`, at the deadline at the latest."""
        hint = f"Try it with `ivar-memory slot check {self._name}`, or give it a longer --timeout."
        with self._output as output:
            try:
                self._process.wait(max(self._deadline - time.time(), 0))
            except subprocess.TimeoutExpired:
                cause = f"the store of {self._name} gave no answer in {self._seconds:g} s"
                raise EnvironmentFailure("slot.timeout", cause, hint) from None
            finally:
                if self._process.poll() is None:
                    kill_tree(self._process.pid)
                    self._process.wait()
            output.seek(0)
            try:
                reply = json.loads(output.read())
            except ValueError:
                cause = f"the store of {self._name} ended without an answer"
                raise EnvironmentFailure("slot.store_failed", cause, hint) from None
        if "error" in reply:
            error = IvarError(**reply["error"])
            error.status = reply["status"]
            raise error
        return reply["result"]


def start_process(
    user: User, module: str, job: dict[str, Any], output: IO[bytes] | None = None
) -> subprocess.Popen[bytes]:
    """Run a module of this package, with `job` as its input and none of the caller's pipes."""
    with tempfile.TemporaryFile() as given:
        given.write(json.dumps(job).encode())
        given.seek(0)
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{module}"],
            stdin=given,
            stdout=output or subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # Not in a repository, whose files could decide what a store's command runs.
            cwd=user.home if os.path.isdir(user.home) else os.path.abspath(os.sep),
            env=user.environ,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def kill_tree(root: int) -> None:
    """End a process that `start_process` made, and all its descendants in any process group."""
    if sys.platform == "win32":
        program = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([program, "/T", "/F", "/PID", str(root)], capture_output=True)
        return
    parents, family = _parents(), [root]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    for member in [*reversed(family[1:]), -root]:
        with suppress(OSError):
            os.kill(member, signal.SIGKILL)


def _parents() -> dict[int, int]:
    if sys.platform != "linux":
        listing = subprocess.run(["/bin/ps", "-Ao", "pid=,ppid="], capture_output=True).stdout
        return {int(pid): int(parent) for pid, parent in map(bytes.split, listing.splitlines())}
    parents = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            parents[int(pid)] = int(stat.read().rpartition(b")")[2].split()[1])
    return parents
