"""`tidy`."""

import os
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Annotated

import typer

from ivar_memory.cli import completion, output
from ivar_memory.cli.invocation import answer, now, open_hall
from ivar_memory.context.standing.shelves import Shelves
from ivar_memory.errors import BadInput
from ivar_memory.upkeep.tidy import survey
from ivar_memory.upkeep.tidy.rename import rename
from ivar_memory.upkeep.tidy.supersede import supersede
from ivar_memory.user import User

_MOST_LISTED = 10


class Action(StrEnum):
    SUPERSEDE = "supersede"
    RENAME = "rename"


def tidy(
    ctx: typer.Context,
    action: Annotated[Action | None, typer.Argument(help="supersede or rename.")] = None,
    old: Annotated[
        str | None, typer.Argument(help="The page.", autocompletion=completion.pages)
    ] = None,
    new: Annotated[
        str | None,
        typer.Argument(
            help="Its successor, or its new slug or kind/slug.", autocompletion=completion.pages
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Merge no memories.")] = False,
) -> None:
    """List near-duplicates, dead pages and unanswered queries; or supersede or rename a page.

    Example: ivar-memory tidy supersede gotcha/old-timeouts gotcha/pool-timeouts
    """
    hall = open_hall(ctx)
    if action is None:
        with Shelves(hall, User(os.environ)) as shelves:
            answer(ctx, survey.tidy(hall, shelves, now(), dry_run=dry_run), _survey)
    elif old and new and not dry_run:
        change = supersede if action is Action.SUPERSEDE else rename
        answer(ctx, change(hall, old, new, now()), lambda done: _changed(done.changed))
    else:
        message = f"`tidy {action}` takes OLD and NEW, and no --dry-run"
        raise BadInput("usage.invalid", message, "See `ivar-memory tidy --help`.")


def _changed(paths: list[str]) -> list[str]:
    return [f"Changed {path}" for path in paths] or ["Nothing changed."]


def _listed(heading: str, items: Iterable[str]) -> Iterator[output.Line]:
    if lines := list(items):
        yield [(heading, "bold")]
        yield from (f"  {line}" for line in lines[:_MOST_LISTED])
    if lines[_MOST_LISTED:]:
        yield f"  and {len(lines) - _MOST_LISTED:,} more: see --json"


def _survey(found: survey.Survey) -> Iterator[output.Line]:
    twins = (f"{each.similarity:.0%}  {'  '.join(each.pages)}" for each in found.duplicates)
    yield from _listed("Nearly the same (see `tidy supersede OLD NEW`)", twins)
    yield from _listed("Expired", found.expired)
    yield from _listed("Every anchor is gone", found.anchors_gone)
    yield from _listed("Never recalled on this machine", found.never_recalled)
    yield from _listed("Asked, and not found", (f"{n}×  {text}" for text, n in found.unanswered))
    merged = (f"{', '.join(gone)} into {kept}" for kept, gone in found.merged_memories)
    yield from _listed("Duplicate memories", merged)
    if not any(found):
        yield "Nothing to tidy."
