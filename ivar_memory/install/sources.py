"""Markdown that a repository already has, and that could be read in place as pages."""

import os
from typing import NamedTuple

from ivar_memory.base.errors import BadInput
from ivar_memory.base.files import is_inside
from ivar_memory.install.formats import instructions
from ivar_memory.install.formats.pending_edit import PendingEdit
from ivar_memory.install.formats.text_edits import Unsafe
from ivar_memory.pages.places import is_markdown, place_of, walk
from ivar_memory.repo.config import DURABLE_KINDS, Settings
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import MEMORY, Hall
from ivar_memory.statements.notes import kind_of_note

_KIND_ORDER = ("decision", "gotcha", "concept", "procedure")
# If a file of such a name would be a note in some folder, the folder is one of notes.
_ANY_NAMES = ("page.md", "page.instructions.md")
_LEVEL = "proven"  # Notes mention much code that they are not about, so only proof should block.


class Offer(NamedTuple):
    """A source that the settings could name, and how many pages it would bring."""

    path: str
    kind: str
    stale: str | None
    pages: int


def find_offers(hall: Hall, settings: Settings) -> list[Offer]:
    """Return the developer notes that are no pages yet, as folders where a folder holds them."""
    kinds = {}
    for path, kind in _notes(hall).items():
        if not (place_of(path, settings) or path.startswith(f"{MEMORY}/")):
            kinds[_folder_of_notes(path, kind) or path] = kind
    offers = [Offer(path, kind, _LEVEL, len(_markdown(hall, path))) for path, kind in kinds.items()]
    return sorted(offers, key=lambda it: (_KIND_ORDER.index(it.kind), it.path.count("/"), it.path))


def named_offer(hall: Hall, argument: str, folder: str) -> Offer:
    """Return the source that `PATH` or `PATH=KIND` names, relative to `folder` or the hall."""
    name, _, kind = argument.rpartition("=") if "=" in argument else (argument, "", "")
    files = (os.path.join(start, name) for start in (folder, hall.root))
    file = next((file for file in files if name and os.path.exists(file)), None)
    path = hall.relative(file) if file and is_inside(hall.root, file) else None
    if path is None:
        raise _invalid(f"{name} is no file or folder of this repository", "Check the path.")
    if f"{path}/".startswith(f"{MEMORY}/") and place_of(f"{path}/page.md", Settings({})):
        raise _invalid(f"{path} is read already", "Name markdown from outside docs/memory.")
    if os.path.isfile(hall.file(path)) and not is_markdown(path):
        raise _invalid(f"{path} is not markdown", "Name a .md file, or a folder that holds some.")
    kind = kind.lower() or kind_of_note(path) or _kind_of_folder(path) or "concept"
    if kind not in DURABLE_KINDS:
        raise _invalid(f"`{kind}` is no kind", f"Use one of {', '.join(DURABLE_KINDS)}.")
    return Offer(path or ".", kind, _LEVEL, len(_markdown(hall, path or ".")))


def _is_only_our_block(hall: Hall, path: str) -> bool:
    try:
        return instructions.remove(PendingEdit(hall, path).text or "") is None
    except Unsafe:
        return False


def _notes(hall: Hall) -> dict[str, str]:
    """The kind of each note that git does not ignore. A link stands for what it leads to."""
    listed = Git(hall).records("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    notes: dict[str, str] = {}
    for name in sorted(filter(is_markdown, listed)):
        if kind := kind_of_note(name):
            file = os.path.realpath(hall.file(name))
            path = hall.relative(file) if is_inside(hall.root, file) else None
            if path and is_markdown(path) and os.path.isfile(file) and _fits_settings(path):
                notes[path] = kind_of_note(path) or kind
    return {path: kind for path, kind in notes.items() if not _is_only_our_block(hall, path)}


def _fits_settings(path: str) -> bool:
    return path.isprintable() and path == path.strip() and "\\" not in path and path[1:2] != ":"


def _folder_of_notes(path: str, kind: str) -> str | None:
    """The highest folder above a note that is meant for its kind, and as a source would read it."""
    parts = path.split("/")
    for depth in range(1, len(parts)):
        folder = "/".join(parts[:depth])
        if _kind_of_folder(folder) == kind:
            as_source = Settings({"sources": [{"path": folder, "kind": kind}]})
            if place_of(path, as_source):
                return folder
    return None


def _kind_of_folder(folder: str) -> str | None:
    return next(filter(None, (kind_of_note(f"{folder}/{name}") for name in _ANY_NAMES)), None)


def _markdown(hall: Hall, path: str) -> list[str]:
    if os.path.isfile(hall.file(path)):
        return [path] if is_markdown(path) else []
    listed = (folder + entry.name for folder, entries in walk(hall, path) for entry in entries)
    return [file for file in listed if is_markdown(file)]


def _invalid(message: str, hint: str) -> BadInput:
    return BadInput("source.invalid", message, hint)
