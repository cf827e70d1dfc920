"""Git's logs of where each branch has been, read as files. Nothing here runs git."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ivar_memory.repo.hall import Hall

HEADS = "refs/heads/"
REMOTES = "refs/remotes/"

_TAIL = 128 * 1024  # Some 600 entries.
_ENTRY = re.compile(r"^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*> (\d{1,10}) \S+\t?(.*)\n", re.M)


class ReflogLine(NamedTuple):
    old: str
    new: str
    seconds: int
    message: str


def stamps(hall: Hall) -> dict[str, list[int]]:
    """The size, and the time in nanoseconds, of each local and remote-tracking branch's log."""
    found = {}
    folders = [HEADS, REMOTES]
    for folder in folders:
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            os.scandir(_file(hall, f"logs/{folder}")) as listing,
        ):
            for item in listing:
                if item.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{item.name}/")
                elif item.is_file(follow_symlinks=False) and not item.name.endswith(".lock"):
                    with suppress(FileNotFoundError):
                        status = item.stat()
                        found[folder + item.name] = [status.st_size, status.st_mtime_ns]
    return found


def entries(hall: Hall, ref: str) -> list[ReflogLine]:
    """Return the latest lines of a ref's log, oldest first."""
    return _tail(_file(hall, f"logs/{ref}"))


def checkouts(hall: Hall) -> Iterator[tuple[int, str, str]]:
    """Yield the time, the old branch and the new branch of each recent switch in any worktree."""
    homes = [hall.common_dir]
    with suppress(OSError):
        linked = _file(hall, "worktrees")
        homes += [os.path.join(linked, name) for name in os.listdir(linked)]
    for home in homes:
        for entry in _tail(os.path.join(home, "logs", "HEAD")):
            if moved := re.fullmatch(r"checkout: moving from (\S+) to (\S+)", entry.message):
                yield entry.seconds, moved[1], moved[2]


def exists(hall: Hall, ref: str) -> bool:
    if os.path.isfile(_file(hall, ref)):
        return True
    ending = os.fsencode(f" {ref}\n")
    with suppress(OSError), open(_file(hall, "packed-refs"), "rb") as packed:
        return any(line.endswith(ending) for line in packed)
    return False


def default_of(hall: Hall, remote: str) -> str | None:
    with suppress(OSError), open(_file(hall, f"{REMOTES}{remote}/HEAD"), "rb") as file:
        return os.fsdecode(file.readline(4096)).strip().removeprefix(f"ref: {REMOTES}{remote}/")
    return None


def vanished_at(hall: Hall, ref: str) -> float:
    """Return the latest time at which a ref can have been deleted, which git does not log."""
    folder = os.path.dirname(_file(hall, f"logs/{ref}"))
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return os.stat(folder).st_mtime


def _file(hall: Hall, path: str) -> str:
    return os.path.join(hall.common_dir, *path.split("/"))


def _tail(path: str) -> list[ReflogLine]:
    try:
        with open(path, "rb") as file:
            start = file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL))
            if start:
                file.readline()
            text = file.read().decode(errors="replace")
    except OSError:
        return []
    return [ReflogLine(old, new, int(at), said) for old, new, at, said in _ENTRY.findall(text)]
