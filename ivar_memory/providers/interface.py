"""What a client's settings module declares. Paths are relative to the hall.

Where a part names several `paths`, it goes into the first that exists, else into the first.
"""

import importlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ivar_memory.providers import PROVIDERS

PROGRAM = "ivar-memory"
SERVER = {"command": PROGRAM, "args": ["mcp"]}


def guarded(call: str) -> str:
    """Exit 0 even where the tool is missing, in words that sh and PowerShell read alike."""
    return f"{call}; exit 0"


def silenced(call: str) -> str:
    """Like `guarded`, for a client that shows what a hook writes to standard error.

    The two shells have no common way to discard it, so each reads the other's half as a comment.
    """
    posix, powershell = f"{call} 2>/dev/null; exit 0", f"try {{ {call} }} catch {{}}; exit 0"
    return f"echo `# <#` >/dev/null; {posix} #> | Out-Null; {powershell}"


class Hook(NamedTuple):
    """Run `ivar-memory VERB` on the client's `event`. `timeout` is in the client's own unit."""

    event: str
    verb: str
    timeout: int


class Hooks(NamedTuple):
    """Commands under the key `hooks` of a JSON file.

    `grouped` lists hold `{"hooks": [...]}` groups, as in Claude Code; the others hold commands.
    `blank` is what a new file starts as. `comments` says whether the client can read them.
    """

    paths: tuple[str, ...]
    provider: str
    hooks: tuple[Hook, ...]
    guard: Callable[[str], str] = guarded
    grouped: bool = True
    blank: Mapping[str, Any] = {}
    comments: bool = False


class Server(NamedTuple):
    """Our MCP server, in the table `table` of a JSON or TOML file."""

    paths: tuple[str, ...]
    table: str = "mcpServers"
    entry: Mapping[str, Any] = SERVER
    blank: Mapping[str, Any] = {}
    comments: bool = False


class Plugin(NamedTuple):
    """A whole file of ours, from `templates/agents/`."""

    paths: tuple[str, ...]
    template: str


class Instructions(NamedTuple):
    """The instruction block, in a markdown file that the client reads."""

    paths: tuple[str, ...]


Part = Hooks | Server | Plugin | Instructions


class Client(NamedTuple):
    """`signs` in a repository, or one of `commands` on PATH, show that the client is in use.

    `approval` is the step that only the person can take. A client that `wraps` others is wired
    by wiring those.
    """

    title: str
    signs: tuple[str, ...]
    commands: tuple[str, ...]
    parts: tuple[Part, ...]
    approval: str | None = None
    wraps: tuple[str, ...] = ()


def client_named(name: str) -> Client:
    """What the module of that name declares as `CLIENT`."""
    declared: Client = importlib.import_module(f"{__package__}.{PROVIDERS[name]}.settings").CLIENT
    return declared
