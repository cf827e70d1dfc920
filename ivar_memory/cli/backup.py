"""`export` and `import`."""

import os
import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from ivar_memory.base.errors import BadInput
from ivar_memory.base.files import is_inside, write_atomic
from ivar_memory.base.records import counted
from ivar_memory.cli import output
from ivar_memory.cli.invocation import DataDir, answer, now, open_hall, open_user, working_folder
from ivar_memory.context.standing.entries import EntryStore
from ivar_memory.index.database import open_index
from ivar_memory.repo.hall import Hall
from ivar_memory.sessions.recording import catch_up_if_recorded
from ivar_memory.upkeep.backup import markdown
from ivar_memory.upkeep.backup.backup_file import MAX_FILE_BYTES
from ivar_memory.upkeep.backup.export import backup
from ivar_memory.upkeep.backup.restore import Imported, restore


class Format(StrEnum):
    JSON = "json"
    MARKDOWN = "markdown"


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
    data_dir: DataDir = None,
) -> None:
    """Write all of the memory out, local state too.

    Example: ivar-memory export --output ../memory-backup.json
    """
    if agents_md and file:
        raise BadInput("usage.invalid", "--agents-md takes no --output", "Give one of them.")
    hall = open_hall(ctx)
    catch_up_if_recorded(hall, now())
    if agents_md:
        with open_index(hall) as index:
            changed = markdown.update_digest(index, now())
        answer(ctx, {"changed": changed}, lambda _: output.changed_lines(changed))
        return
    left_out: list[str] = []
    with EntryStore(hall, open_user(data_dir)) as entry_store:
        is_backup = style is Format.JSON
        pieces = backup(hall, entry_store, left_out) if is_backup else markdown.as_markdown(hall)
        if file and file != "-":
            data = (piece.encode(errors="replace") for piece in pieces)
            write_atomic(_destination(ctx, hall, file), data, replace=True, mode=0o600)
            paths = [hall.relative(each) or each for each in left_out]
            answer(ctx, {"path": file, "left_out": paths}, lambda _: [f"Wrote {file}."])
        elif is_backup:
            sys.stdout.writelines(pieces)
        elif ctx.obj.as_json:
            output.print_json({"text": "".join(pieces)})
        else:
            for piece in pieces:
                output.print_lines(piece.splitlines())
    for each in left_out:
        cause = f"is a link, unreadable or over {MAX_FILE_BYTES >> 20} MiB"
        output.warn(f"{each} {cause}, and is not in the backup")


def import_(
    ctx: typer.Context,
    file: Annotated[str, typer.Argument(help="What `export` wrote.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change.")] = False,
    trust: Annotated[
        bool,
        typer.Option(
            "--trust", help="Also add what can run a command or read outside the repository."
        ),
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Add what a backup holds and this repository lacks. Nothing is overwritten.

    Example: ivar-memory import ../memory-backup.json --dry-run
    """
    hall = open_hall(ctx)
    catch_up_if_recorded(hall, now())
    with EntryStore(hall, open_user(data_dir)) as entry_store:
        path = os.path.normpath(os.path.join(working_folder(ctx), file))
        answer(ctx, restore(hall, entry_store, path, dry_run=dry_run, trust=trust), _imported)


def _destination(ctx: typer.Context, hall: Hall, file: str) -> str:
    path = os.path.normpath(os.path.join(working_folder(ctx), file))
    if os.path.exists(path) and not os.path.isfile(path):
        cause = "is a folder or a device"
    elif os.path.islink(path) and is_inside(hall.root, os.path.dirname(path)):
        cause = "is a link, which may have come with the repository"
    else:
        return path
    raise BadInput("export.unsafe", f"{file} {cause}", "Name a file after --output.")


def _imported(done: Imported) -> Iterator[output.Line]:
    files, records = counted(len(done.changed), "file"), counted(sum(done.added.values()), "record")
    yield f"{'Would add' if done.dry_run else 'Added'} {files} and {records}."
    yield from output.listed("Files", done.changed)
    yield from output.listed("Different here, and left as they are", done.kept)
    advice = "Not added. If the backup is your own, import it again with --trust"
    yield from output.listed(advice, done.withheld, most=None)
