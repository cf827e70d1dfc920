"""Markdown that a repository already has, and that could be read in place as pages."""

import os
from typing import NamedTuple

from ivar_memory.base.errors import BadInput
from ivar_memory.base.files import is_inside
from ivar_memory.install.formats import instructions
from ivar_memory.install.formats.pending_edit import PendingEdit
from ivar_memory.install.formats.text_edits import Unsafe
from ivar_memory.pages.places import is_markdown, place_of, spellings, walk
from ivar_memory.repo.config import DURABLE_KINDS, Settings
from ivar_memory.repo.hall import MEMORY, Hall

_PARENTS = ("", "doc/", "docs/", "doc/architecture/", "docs/architecture/", "architecture/")
_DECISION_FOLDERS = ("adr", "adrs", "decisions", "decision-records", "architecture-decisions")
_INSTRUCTIONS = ("agents.md", "claude.md")
_USUAL_SOURCES = {
    **{parent + name: "decision" for parent in _PARENTS for name in _DECISION_FOLDERS},
    "docs/solutions": "gotcha",
    ".serena/memories": "concept",
    **dict.fromkeys(_INSTRUCTIONS, "procedure"),
}


class Offer(NamedTuple):
    """A source that the settings could name, and how many pages it would bring."""

    path: str
    kind: str
    stale: str | None
    pages: int


def find_offers(hall: Hall, settings: Settings) -> list[Offer]:
    """Return the usual places that hold markdown and are not yet sources in `settings`."""
    found = [path for usual in _USUAL_SOURCES for path in spellings(hall, usual)]
    found = [path for path in found if is_inside(hall.root, hall.file(path))]
    found = [path for path in found if not _is_only_our_block(hall, path)]
    # CLAUDE.md is often a link to AGENTS.md, and one page is enough.
    found.sort(key=lambda path: os.path.islink(hall.file(path)))
    taken = {os.path.realpath(hall.file(source.path)) for source in settings.sources}
    offers = []
    for path in found:
        real, files = os.path.realpath(hall.file(path)), _markdown(hall, path)
        if real not in taken and any(not place_of(file, settings) for file in files):
            taken.add(real)
            offers.append(_offer(path, _USUAL_SOURCES[path.lower()], len(files)))
    return offers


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
    kind = kind.lower() or _USUAL_SOURCES.get(path.lower(), "concept")
    if kind not in DURABLE_KINDS:
        raise _invalid(f"`{kind}` is no kind", f"Use one of {', '.join(DURABLE_KINDS)}.")
    return _offer(path or ".", kind, len(_markdown(hall, path or ".")))


def _is_only_our_block(hall: Hall, path: str) -> bool:
    try:
        return instructions.remove(PendingEdit(hall, path).text or "") is None
    except Unsafe:
        return False


def _offer(path: str, kind: str, pages: int) -> Offer:
    # Instructions cite half the repository, so only a citation that breaks should flag them.
    is_instructions = path.rpartition("/")[2].lower() in _INSTRUCTIONS
    return Offer(path, kind, "broken" if is_instructions else None, pages)


def _markdown(hall: Hall, path: str) -> list[str]:
    if os.path.isfile(hall.file(path)):
        return [path] if is_markdown(path) else []
    listed = (folder + entry.name for folder, entries in walk(hall, path) for entry in entries)
    return [file for file in listed if is_markdown(file)]


def _invalid(message: str, hint: str) -> BadInput:
    return BadInput("source.invalid", message, hint)
