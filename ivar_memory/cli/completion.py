"""Shell completions. Typer keeps those that start with what was typed."""

import os
import re
from collections.abc import Callable, Iterable, Mapping

import typer

from ivar_memory.base.errors import IvarError
from ivar_memory.cli.invocation import open_hall

_VERDICTS = ("still_valid", "updated")
_COMPLETE_VARIABLE = "_IVAR_MEMORY_COMPLETE"
# Shells expand or evaluate what they are offered, and a repository names its pages and branches.
_SHELL_SAFE = re.compile(r"\w[\w./+@-]*")


def typed_words(environment: Mapping[str, str]) -> list[str] | None:
    """Return the arguments so far if a shell asks for completions, and otherwise None."""
    if not environment.get(_COMPLETE_VARIABLE):
        return None
    line = environment.get("COMP_WORDS") or environment.get("_TYPER_COMPLETE_ARGS", "")
    return line.split()[1:]


def pages(ctx: typer.Context, incomplete: str) -> list[str]:
    """Complete a page's short name, or its slug or path if no short name fits."""
    from ivar_memory.pages.names import PageNames
    from ivar_memory.pages.places import all_places

    try:
        places = all_places(open_hall(ctx))
    except (IvarError, OSError):
        return []
    names = PageNames(places)
    for spellings in (
        (names.short(place.path) for place in places),
        (place.slug for place in places if names.lookup(place.slug)),
        (place.path for place in places),
    ):
        if fits := [
            it for it in spellings if it.startswith(incomplete) and _SHELL_SAFE.fullmatch(it)
        ]:
            return sorted(fits)
    return []


def verdicts(ctx: typer.Context, incomplete: str) -> list[str]:
    """Complete `PAGE=VERDICT`."""
    offered = pages(ctx, incomplete.partition("=")[0])
    return [f"{page}={verdict}" for page in offered for verdict in _VERDICTS]


def branches(ctx: typer.Context) -> list[str]:
    return _branches(ctx, remote=True)


def features(ctx: typer.Context) -> list[str]:
    """Complete a branch, or a verdict where bash has split `--stale PAGE=` at the `=`."""
    match typed_words(os.environ):
        case [*_, "--stale", _, "="]:
            return list(_VERDICTS)
    return branches(ctx)


def local_branches(ctx: typer.Context) -> list[str]:
    return _branches(ctx, remote=False)


def _branches(ctx: typer.Context, *, remote: bool) -> list[str]:
    from ivar_memory.repo.branches import Branches
    from ivar_memory.repo.git import Git

    try:
        found = Branches(Git(open_hall(ctx)))
    except (IvarError, OSError):
        return []
    return list(filter(_SHELL_SAFE.fullmatch, found.local | (found.remote if remote else {})))


def one_of(words: Iterable[str]) -> Callable[[], list[str]]:
    return lambda: list(words)
