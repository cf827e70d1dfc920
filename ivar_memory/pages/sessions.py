"""Where session pages are. They lie in the shared state, and have one name in every worktree.

Hooks import this module.
"""

import os
import stat

from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.repo.hall import STATE, Hall

FOLDER = "memory/session"
PREFIX = f"{STATE}/{FOLDER}/"


def session_path(slug: str) -> str:
    return f"{PREFIX}{slug}.md"


def is_session_path(path: str) -> bool:
    name = path.removeprefix(PREFIX)
    return name != path and _is_page_name(name)


def session_folder(hall: Hall) -> str:
    """The folder, which may not exist. Raises if the way to it leads through a link."""
    return hall.shared_file(*FOLDER.split("/"))


def session_file(hall: Hall, path: str) -> str:
    """The file behind a session page's path. Raises if it is a link, or lies behind one."""
    return hall.shared_file(*FOLDER.split("/"), path.removeprefix(PREFIX))


def scan_sessions(hall: Hall) -> dict[str, os.stat_result]:
    """Every session page on disk, by path. Links are left out."""
    try:
        with os.scandir(session_folder(hall)) as listing:
            entries = [entry for entry in listing if _is_page_name(entry.name)]
    except (OSError, EnvironmentFailure):
        return {}
    found = {}
    for entry in entries:
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            found[PREFIX + entry.name] = status
    return found


def _is_page_name(name: str) -> bool:
    return name.endswith(".md") and name.isascii() and name[:-3].replace("-", "").isalnum()
