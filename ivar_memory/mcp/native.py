"""The tools for the clients' own memory files, which exist only where there are such files."""

from collections.abc import Mapping
from contextlib import suppress

from ivar_memory.base.errors import IvarError
from ivar_memory.base.user import User
from ivar_memory.mcp.call import Call
from ivar_memory.mcp.tool import Tool
from ivar_memory.providers import WITH_MEMORY_FOLDER
from ivar_memory.repo.hall import Hall
from ivar_memory.sessions.native import memory_files
from ivar_memory.sessions.native.mirror import Mirror


def memory_native_list(call: Call) -> object:
    """List Claude Code's and Gemini's own memory files, also those lost when the checkout moved."""
    return {"files": memory_files.list_files(_mirrors(call, None))}


def memory_native_read(call: Call, name: str, provider: str | None = None) -> object:
    """Read one of those files."""
    mirrors = _mirrors(call, provider)
    own = [each for each in mirrors if each.provider == _client(call) and name in each.refresh()]
    return memory_files.read_file(own or mirrors, name)


def memory_native_write(call: Call, name: str, content: str, provider: str | None = None) -> object:
    """Create or replace one of those files."""
    return memory_files.write_file(_mirrors(call, provider or _client(call)), name, content)


_TOOLS = (
    Tool(memory_native_list, "reads"),
    Tool(memory_native_read, "reads"),
    Tool(memory_native_write, "changes"),
)


def native_tools(hall: Hall | None, environ: Mapping[str, str]) -> dict[str, Tool]:
    """Return the tools by name, or none if there are no such files or they cannot be read."""
    with suppress(IvarError, OSError):
        mirrors = memory_files.mirrors_of(hall, User(environ), None, None) if hall else []
        if any(mirror.has_files() for mirror in mirrors):
            return {tool.name: tool for tool in _TOOLS}
    return {}


def _client(call: Call) -> str | None:
    return next((name for name in WITH_MEMORY_FOLDER if call.client.lower().startswith(name)), None)


def _mirrors(call: Call, provider: str | None) -> list[Mirror]:
    return memory_files.mirrors_of(call.hall, call.user(), provider, None)
