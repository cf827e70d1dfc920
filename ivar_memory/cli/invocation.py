"""What every command takes from the process: the hall, the user, the time, and how to answer."""

import os
import sys
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import typer

from ivar_memory.base.user import User
from ivar_memory.cli import output
from ivar_memory.repo.hall import Hall, find_hall

Result = TypeVar("Result")
DataDir = Annotated[
    str | None, typer.Option("--data-dir", metavar="DIR", help="The user's data folder.")
]


class Invocation:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.directory = "."


def open_hall(ctx: typer.Context) -> Hall:
    return find_hall(ctx.obj.directory, os.environ)


def open_user(data_dir: str | None = None) -> User:
    return User(os.environ, data_dir)


def working_folder(ctx: typer.Context) -> str:
    """Return the folder that relative paths in arguments start from."""
    return os.path.realpath(str(ctx.obj.directory))


def now() -> datetime:
    return datetime.now(UTC)


def can_ask(ctx: typer.Context) -> bool:
    streams = (sys.stdin, sys.stdout)
    return not ctx.obj.as_json and all(stream and stream.isatty() for stream in streams)


def answer(
    ctx: typer.Context,
    result: Result,
    render: Callable[[Result], Iterable[output.Line]],
    *,
    finding: bool = False,
) -> None:
    """Print a result as JSON or as text. A finding makes the command exit with 1."""
    if ctx.obj.as_json:
        output.print_json(result)
    else:
        output.print_lines(render(result))
    if finding:
        raise typer.Exit(1)
