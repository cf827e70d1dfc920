"""`tidy`."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from ivar_memory.cli import completion, output
from ivar_memory.cli.invocation import answer, now, open_hall, open_user
from ivar_memory.context.standing.shelves import Shelves
from ivar_memory.errors import BadInput
from ivar_memory.upkeep.tidy import survey
from ivar_memory.upkeep.tidy.rename import rename
from ivar_memory.upkeep.tidy.supersede import supersede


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
        with Shelves(hall, open_user()) as shelves:
            answer(ctx, survey.tidy(hall, shelves, now(), dry_run=dry_run), _survey)
    elif old and new and not dry_run:
        change = supersede if action is Action.SUPERSEDE else rename
        answer(ctx, change(hall, old, new, now()), lambda done: output.changed_lines(done.changed))
    else:
        message = f"`tidy {action}` takes OLD and NEW, and no --dry-run"
        raise BadInput("usage.invalid", message, "See `ivar-memory tidy --help`.")


def _survey(found: survey.Survey) -> Iterator[output.Line]:
    twins = (f"{each.similarity:.0%}  {'  '.join(each.pages)}" for each in found.duplicates)
    yield from output.listed("Nearly the same (see `tidy supersede OLD NEW`)", twins)
    yield from output.listed("Expired", found.expired)
    yield from output.listed("Every anchor is gone", found.anchors_gone)
    yield from output.listed("Never recalled on this machine", found.never_recalled)
    yield from output.listed(
        "Asked, and not found", (f"{n}×  {text}" for text, n in found.unanswered)
    )
    merged = (f"{', '.join(gone)} into {kept}" for kept, gone in found.merged_memories)
    yield from output.listed("Duplicate memories", merged)
    if not any(found):
        yield "Nothing to tidy."
