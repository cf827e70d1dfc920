"""`tidy`."""

from enum import StrEnum
from typing import Annotated

import typer

from ivar_memory.base.errors import BadInput
from ivar_memory.cli import completion, output
from ivar_memory.cli.invocation import answer, now, open_hall, open_user
from ivar_memory.context.standing.entries import EntryStore
from ivar_memory.upkeep.tidy import survey
from ivar_memory.upkeep.tidy.rename import Relinked, rename, supersede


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
    """List what could be tidied, and merge duplicate memories; or supersede or rename a page.

    It lists near-duplicates, dead pages and unanswered queries, and deletes no page.

    Example: ivar-memory tidy supersede gotcha/old-timeouts gotcha/pool-timeouts
    """
    hall = open_hall(ctx)
    if action is None:
        with EntryStore(hall, open_user()) as entry_store:
            answer(ctx, survey.tidy(hall, entry_store, now(), dry_run=dry_run), _survey)
    elif old and new and not dry_run:
        change = supersede if action is Action.SUPERSEDE else rename
        answer(ctx, change(hall, old, new, now()), _relinked)
    else:
        message = f"`tidy {action}` takes OLD and NEW, and no --dry-run"
        raise BadInput("usage.invalid", message, "See `ivar-memory tidy --help`.")


def _relinked(done: Relinked) -> list[str]:
    if not done.renamed_from:
        return output.changed_lines(done.changed)
    others = [path for path in done.changed if path not in (done.path, done.renamed_from)]
    return [f"Renamed {done.renamed_from} to {done.path}", *(f"Changed {it}" for it in others)]


def _survey(found: survey.Survey) -> list[output.Line]:
    duplicates = (f"{each.similarity:.0%}  {'  '.join(each.pages)}" for each in found.duplicates)
    asked = (f"{times}×  {text}" for text, times in found.unanswered)
    merged = (f"{', '.join(gone)} into {kept}" for kept, gone in found.merged_memories)
    unused = found.never_recalled if found.recalled else ()  # Else it would list every page.
    return [
        *output.listed("Nearly the same (see `tidy supersede OLD NEW`)", duplicates),
        *output.listed("Expired", found.expired),
        *output.listed("Every anchor is gone", found.anchors_gone),
        *output.listed("Never recalled on this machine", unused),
        *output.listed("Asked, and not found", asked),
        *output.listed("Duplicate memories", merged),
    ] or ["Nothing to tidy."]
