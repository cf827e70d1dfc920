"""A folder of memory files, live or mirrored: the names that it allows, and its files."""

import os
import re
from collections.abc import Iterator

from ivar_memory.base.errors import BadInput

MAX_BYTES = 1024 * 1024

_MAX_DEPTH = 5
_MAX_PART = 255
# Names that some system refuses or misreads. Without them, a mirror can be copied anywhere.
_NOT_PORTABLE = re.compile(
    r'[\x00-\x1f\x7f\ud800-\udfff\\:*?"<>|]|\A\.|[. ]\Z'
    r"|\A(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|\Z)",
    re.IGNORECASE,
)


def checked_name(name: str, extra_depth: int = 0) -> str:
    parts = name.split("/")
    if len(parts) > _MAX_DEPTH + extra_depth or not all(map(_is_portable, parts)):
        raise BadInput(
            "native.name_invalid",
            f"{name[:80]!r} is no name of a file inside the memory folder",
            "Give a name such as MEMORY.md or topics/build.md.",
        )
    return name


def file_in(folder: str, name: str) -> str:
    """Return the path of a file in the folder. Raises if any part of the name is a link."""
    for part in checked_name(name).split("/"):
        parent, folder = folder, os.path.join(folder, part)
        if _is_link(parent, part):
            message = f"{folder} is a link, and memory files are never reached through one"
            raise BadInput("native.name_invalid", message, "Remove the link, or use another name.")
    return folder


def names_in(folder: str, depth: int = _MAX_DEPTH) -> Iterator[str]:
    """Yield the names of the folder's regular files. Links and hidden files are left out."""
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if _is_portable(entry.name)]
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if entry.is_file(follow_symlinks=False):
            yield entry.name
        elif depth > 1 and entry.is_dir() and not _is_link(folder, entry.name):
            yield from (f"{entry.name}/{name}" for name in names_in(entry.path, depth - 1))


def content_of(file: str) -> bytes | None:
    """Return a file's content, up to one byte over the limit, or None if it is no regular file."""
    if not os.path.isfile(file):
        return None
    try:
        with open(file, "rb") as opened:
            return opened.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return None


def make_private_folder(folder: str) -> None:
    """Create a folder and its parents for the owner alone. `os.makedirs` leaves parents open."""
    if not os.path.isdir(folder):
        make_private_folder(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)


def _is_portable(part: str) -> bool:
    return bool(part) and not _NOT_PORTABLE.search(part) and len(part.encode()) <= _MAX_PART


def _is_link(folder: str, name: str) -> bool:
    """Return whether it is a symbolic link or a Windows junction."""
    path = os.path.join(folder, name)
    leads_to = os.path.dirname(os.path.realpath(path))
    return os.path.islink(path) or leads_to != os.path.realpath(folder)
