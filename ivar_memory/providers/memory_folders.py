"""Where the clients keep their own memory files. Hooks import this module."""

from __future__ import annotations

import os
import re

from ivar_memory.base.files import write_atomic
from ivar_memory.base.text import decode
from ivar_memory.providers.hook_event import object_at, object_in, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ivar_memory.base.user import User
    from ivar_memory.repo.hall import Hall

CLAUDE = "claude-code"
KEEPERS = (CLAUDE, "gemini")

_LONGEST = 200  # Claude Code cuts a longer folder name, and adds a hash.
_OWNER = ".project_root"


def memory_folder(
    provider: str, hall: Hall, user: User, *, worktree: str | None = None, claim: bool = False
) -> str:
    """The client's folder for this checkout, or for another `worktree` of it. It may not exist.

    With `claim`, a client that has never run here will take that folder for its own.
    """
    if provider == CLAUDE:
        return _claude_folder(hall, user)
    root = os.path.normcase(worktree or hall.root)
    project = _gemini_project(root, user)
    if claim and not os.path.exists(marker := os.path.join(project, _OWNER)):
        write_atomic(marker, os.fsencode(root), replace=True)
    return os.path.join(project, "memory")


def claude_name(path: str) -> str:
    """JavaScript counts UTF-16 units, so an emoji becomes two dashes."""
    data = path.encode("utf-16-be", "surrogatepass")
    units = [int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2)]
    name = re.sub("[^a-zA-Z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _LONGEST:
        return name
    number, digits = 0, ""
    for unit in units:
        number = (31 * number + unit) % 2**32
    number = min(number, 2**32 - number)  # The magnitude of a signed 32-bit integer.
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_LONGEST]}-{digits or 0}"


def _claude_folder(hall: Hall, user: User) -> str:
    home = user.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(user.home, ".claude")
    # A repository's settings can name any folder too, so only the person's own count.
    settings = object_in(_text_in(os.path.join(home, "settings.json")))
    chosen = text_at(settings, "autoMemoryDirectory")
    chosen = user.home + chosen[1:] if chosen[:2] in ("~/", "~\\") else chosen
    if os.path.isabs(chosen):
        return chosen
    root = hall.root
    if hall.common_dir != hall.git_dir:  # Worktrees share the main checkout's memory.
        parent, last = os.path.split(hall.common_dir)
        root = parent if last == ".git" else hall.common_dir
    return os.path.join(home, "projects", claude_name(root), "memory")


def _gemini_project(root: str, user: User) -> str:
    """The registry's folder, else one that is marked as this checkout's, else the first free."""
    home = os.path.join(user.environ.get("GEMINI_CLI_HOME") or user.home, ".gemini")
    projects = os.path.join(home, "tmp")
    registry = object_at(object_in(_text_in(os.path.join(home, "projects.json"))), "projects")

    def owners(slug: str) -> set[str]:
        markers = (os.path.join(home, base, slug, _OWNER) for base in ("tmp", "history"))
        return {os.path.normcase(owner) for file in markers if (owner := _text_in(file).strip())}

    known = registry.get(root)
    if isinstance(known, str) and re.fullmatch("[a-z0-9-]+", known) and owners(known) <= {root}:
        return os.path.join(projects, known)
    for slug in sorted(os.listdir(projects)) if os.path.isdir(projects) else ():
        if root in owners(slug):
            return os.path.join(projects, slug)
    stem = re.sub("[^a-z0-9]+", "-", os.path.basename(root).lower()).strip("-") or "project"
    slug, count = stem, 0
    while slug in registry.values() or owners(slug) - {root}:
        count += 1
        slug = f"{stem}-{count}"
    return os.path.join(projects, slug)


def _text_in(file: str) -> str:
    try:
        with open(file, "rb") as opened:
            return decode(opened.read(), "replace")
    except OSError:
        return ""
