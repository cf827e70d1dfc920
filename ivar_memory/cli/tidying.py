"""`tidy`, `export` and `import`."""

import os
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Annotated

import typer

from ivar_memory.cli import output
from ivar_memory.cli.invocation import answer, now, open_hall, working_folder
from ivar_memory.context.standing.shelves import Shelves
from ivar_memory.errors import BadInput
from ivar_memory.files import write_atomic
from ivar_memory.hall import Hall
from ivar_memory.records import counted
from ivar_memory.search.index import open_index
from ivar_memory.sessions.journal import has_observations, observations
from ivar_memory.upkeep.backup import reading
from ivar_memory.upkeep.backup.export import backup
from ivar_memory.upkeep.backup.restore import Imported, restore
from ivar_memory.upkeep.tidy import survey
from ivar_memory.upkeep.tidy.rename import rename
from ivar_memory.upkeep.tidy.supersede import supersede
from ivar_memory.user import User

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change.")]
_MOST_LISTED = 10


class Action(StrEnum):
    SUPERSEDE = "supersede"
    RENAME = "rename"


class Format(StrEnum):
    JSON = "json"
    MARKDOWN = "markdown"


def tidy(
    ctx: typer.Context,
    action: Annotated[Action | None, typer.Argument(help="supersede or rename.")] = None,
    old: Annotated[str | None, typer.Argument(help="The page.")] = None,
    new: Annotated[
        str | None, typer.Argument(help="Its successor, or its new slug or kind/slug.")
    ] = None,
    dry_run: DryRun = False,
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


def export(
    ctx: typer.Context,
    file: Annotated[
        str | None, typer.Option("--output", metavar="FILE", help="Else standard output.")
    ] = None,
    style: Annotated[
        Format, typer.Option("--format", help="json is the backup; markdown is for reading.")
    ] = Format.JSON,
    agents_md: Annotated[
        bool, typer.Option("--agents-md", help="Keep a digest of the pages in AGENTS.md.")
    ] = False,
) -> None:
    """Write all of the memory out, local state too.

    Example: ivar-memory export --output ../memory-backup.json
    """
    hall = _drained(ctx)
    if agents_md:
        with open_index(hall) as index:
            changed = reading.update_digest(index, now())
        answer(ctx, {"changed": changed}, lambda _: _changed(changed))
        return
    with Shelves(hall, User(os.environ)) as shelves:
        pieces = backup(hall, shelves) if style is Format.JSON else reading.as_markdown(hall)
        if file:
            path = os.path.join(working_folder(ctx), file)
            data = (piece.encode(errors="replace") for piece in pieces)
            write_atomic(path, data, replace=True, mode=0o600)
            answer(ctx, {"path": file}, lambda _: [f"Wrote {file}."])
        elif style is Format.JSON:
            sys.stdout.writelines(pieces)
        elif ctx.obj.as_json:
            output.print_json({"text": "".join(pieces)})
        else:
            sys.stdout.writelines(map(output.printable, pieces))


def import_(
    ctx: typer.Context,
    file: Annotated[str, typer.Argument(help="What `export` wrote.")],
    dry_run: DryRun = False,
) -> None:
    """Add what a backup holds and this repository lacks. Nothing is overwritten.

    Example: ivar-memory import ../memory-backup.json --dry-run
    """
    hall = _drained(ctx)
    with Shelves(hall, User(os.environ)) as shelves:
        path = os.path.normpath(os.path.join(working_folder(ctx), file))
        answer(ctx, restore(hall, shelves, path, dry_run=dry_run), _imported)


def _drained(ctx: typer.Context) -> Hall:
    hall = open_hall(ctx)
    if has_observations(hall):
        with observations(hall, now()):
            pass
    return hall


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


def _imported(done: Imported) -> Iterator[output.Line]:
    files, records = counted(len(done.changed), "file"), counted(sum(done.added.values()), "record")
    yield f"{'Would add' if done.dry_run else 'Added'} {files} and {records}."
    yield from _listed("Files", done.changed)
    yield from _listed("Different here, and left as they are", done.kept)
