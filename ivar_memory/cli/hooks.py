"""The hooks, for `--help`. `__main__` runs them itself, before Typer is imported."""

import sys
from typing import Annotated

import typer

from ivar_memory.hooks.door import run
from ivar_memory.providers import PROVIDERS

Provider = Annotated[
    str, typer.Option("--provider", metavar="P", help=f"One of {', '.join(PROVIDERS)}.")
]


def capture(provider: Provider = "") -> None:
    """Record the hook payload on standard input. Prints nothing, and always exits with 0.

    Example: ivar-memory capture --provider claude-code < payload.json
    """
    run("capture", sys.argv[1:])


def brief(provider: Provider = "") -> None:
    """Tell a starting session of open handoffs, waiting messages and pinned pages.

    Example: ivar-memory brief --provider claude-code < payload.json
    """
    run("brief", sys.argv[1:])


def recall(provider: Provider = "") -> None:
    """Offer the pages that bear on a prompt, a file, an edit or an error.

    Example: ivar-memory recall --provider claude-code < payload.json
    """
    run("recall", sys.argv[1:])
