"""What our server's entry should hold, in any format, given what it holds now."""

import re
from collections.abc import Mapping
from typing import Any

from ivar_memory.providers.interface import Server

_STARTS_US = re.compile(r"ivar[-_]memory\b.*\bmcp\b")
# An absolute path works on one machine only, so it is reset.
_PLAINLY = re.compile(r"((/|[A-Za-z]:).*[/\\])?ivar-memory(\.exe)? mcp")


def is_persons_own(entry: Mapping[str, Any]) -> bool:
    """Whether it starts our server in another way, as `uv run ivar-memory mcp` does."""
    values = (entry.get("command", []), entry.get("args", []))
    words = [word for value in values for word in (value if isinstance(value, list) else [value])]
    line = " ".join(map(str, words))[:1000]
    return bool(_STARTS_US.search(line)) and not _PLAINLY.fullmatch(line)


def wanted(entry: Mapping[str, Any], part: Server) -> dict[str, Any]:
    """The keys to set. Any that a person added stay, and so do the variables that they pass on."""
    if is_persons_own(entry):
        return {}
    keys = dict(part.entry)
    if "env_vars" in keys and isinstance(theirs := entry.get("env_vars"), list):
        keys["env_vars"] = theirs + [name for name in keys["env_vars"] if name not in theirs]
    return keys
