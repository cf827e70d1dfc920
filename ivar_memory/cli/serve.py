"""`mcp`."""

import os
import sys

import typer

from ivar_memory.cli.invocation import working_folder


def mcp(ctx: typer.Context) -> None:
    """Serve the memory to an agent over MCP, on standard input and output.

    Example: ivar-memory mcp -C ~/code/shop
    """
    from ivar_memory.mcp.server import serve

    if os.isatty(0):
        note = "This waits for an agent client; `ivar-memory init` sets one up. Ctrl-C stops it."
        print(note, file=sys.stderr)
    serve(working_folder(ctx), os.environ)
