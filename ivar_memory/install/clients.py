"""Which agent clients a repository uses, and which of their files hold our entries."""

import os
from collections.abc import Iterable

from ivar_memory.base.errors import BadInput
from ivar_memory.base.programs import on_path
from ivar_memory.providers import PROVIDERS
from ivar_memory.providers.interface import Client, Part, client_named
from ivar_memory.repo.hall import Hall


def client(name: str) -> Client:
    if name not in PROVIDERS:
        raise BadInput(
            "provider.unknown", f"`{name}` is no provider", f"Use one of {', '.join(PROVIDERS)}."
        )
    return client_named(name)


def with_files(hall: Hall) -> list[str]:
    return [name for name in PROVIDERS if any(_exists(hall, sign) for sign in client(name).signs)]


def is_installed(command: str, search_path: str) -> bool:
    """Return whether `command` is on `search_path`, which is written like PATH."""
    return on_path(command, {"PATH": search_path}) is not None


def installed(search_path: str) -> list[str]:
    return [
        name
        for name in PROVIDERS
        if any(is_installed(command, search_path) for command in client(name).commands)
    ]


def chosen(hall: Hall, named: Iterable[str], search_path: str) -> list[str]:
    """Return the named clients, else those with files in the hall, else those installed.

    What one person has installed counts last, so that a team's settings do not grow with it.
    """
    found = with_files(hall) or installed(search_path)
    names = [name.strip().lower() for name in named] or found
    for name in list(names):
        wrapped = client(name).wraps
        names += [inner for inner in wrapped if inner in names + found] or wrapped
    return [name for name in PROVIDERS if name in names]


def path_of(hall: Hall, part: Part) -> str:
    return next((path for path in part.paths if _exists(hall, path)), part.paths[0])


def _exists(hall: Hall, path: str) -> bool:
    return os.path.lexists(hall.file(path))
