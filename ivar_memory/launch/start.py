"""Writing a launch's files, and becoming the client."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from ivar_memory.base.errors import BadInput, EnvironmentFailure
from ivar_memory.launch import pending
from ivar_memory.launch.prepare import Launch

_DAY = 24 * 3600


def start(launch: Launch, program: str, environ: Mapping[str, str]) -> int:
    """Replace this process with the client. On Windows, run it and return its exit status."""
    inherited = {name: text for name, text in environ.items() if name != pending.VARIABLE}
    environment = inherited | {"PWD": launch.directory} | launch.environment
    if program.lower().endswith((".cmd", ".bat")):
        refuse_shell_syntax([program, *launch.command[1:]])
        # Or npm's shim would run a `node.cmd` of the repository.
        environment["NoDefaultCurrentDirectoryInExePath"] = "1"
    _remove_old(os.path.dirname(launch.folder), time.time())
    try:
        _write_files(launch)
        os.chdir(launch.directory)
        sys.stdout.flush()
        sys.stderr.flush()
        return _exec_client([program, *launch.command[1:]], environment)
    finally:
        shutil.rmtree(launch.folder, ignore_errors=True)


def refuse_shell_syntax(command: list[str]) -> None:
    """Refuse arguments that cmd.exe would interpret when Windows runs a batch file."""
    line = subprocess.list2cmdline(command)
    unquoted = "".join(line.split('"')[::2])
    if {*unquoted} & {*"&|<>^"} or {*line} & {*"\r\n"} or line.count("%") > 1:
        raise BadInput(
            "launch.unsafe_argument",
            f"{command[0]} is a batch file, and cmd.exe would obey part of its arguments",
            "Leave out line breaks and & | < > ^ %, or type the prompt in the client.",
        )


def _exec_client(command: list[str], environment: dict[str, str]) -> int:
    try:
        if sys.platform == "win32":
            signal.signal(signal.SIGINT, lambda *_: None)  # The client gets Ctrl+C, and decides.
            return subprocess.call(command, env=environment)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execve(command[0], command, environment)
    except OSError as error:
        is_long = error.errno == errno.E2BIG
        hint = "Shorten the bundle's context." if is_long else "Check that it runs by itself."
        message = f"{command[0]} could not be started: {error.strerror}"
        raise EnvironmentFailure("launch.failed", message, hint) from error


def _write_files(launch: Launch) -> None:
    if launch.files or launch.folders:
        os.makedirs(launch.folder, mode=0o700)
    for destination, source in launch.folders.items():
        shutil.copytree(source, destination, ignore=_linked_folders, dirs_exist_ok=True)
    for path, text in launch.files.items():
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text.encode(errors="replace"))


def _linked_folders(folder: str, names: list[str]) -> list[str]:
    """Return the symlinked folders, whose content was not checked with the bundle."""
    paths = {name: os.path.join(folder, name) for name in names}
    return [name for name, at in paths.items() if os.path.islink(at) and not os.path.isfile(at)]


def _remove_old(launches: str, now: float) -> None:
    """Remove the folders of finished launches. A folder's name starts with its process id."""
    with suppress(OSError), os.scandir(launches) as listing:
        for entry in listing:
            process = entry.name.partition("-")[0]
            if process.isdecimal() and not _is_in_use(int(process), now - entry.stat().st_mtime):
                shutil.rmtree(entry.path, ignore_errors=True)


def _is_in_use(process: int, age: float) -> bool:
    if age < _DAY:  # Its client may run in a container, with other process ids.
        return True
    if sys.platform == "win32":  # There, signal 0 does not test for a process.
        return age < 30 * _DAY
    try:
        os.kill(process, 0)
    except (OSError, OverflowError):
        return False
    return True
