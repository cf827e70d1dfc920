"""Claude Code has a flag for everything. Skills travel in a plugin."""

import os
import re
from collections.abc import Mapping

from ivar_memory.base.user import home_folder
from ivar_memory.providers import launch_parts
from ivar_memory.providers.launch_plan import Plan, Wish

_APPEND = ("--append-system-prompt", "--append-system-prompt-file")
_RESUME = ("--resume", "-r", "--continue", "-c", "--session-id", "--from-pr")


def plan(wish: Wish, environ: Mapping[str, str]) -> Plan:
    files, flags = {}, []
    # It takes one appended prompt, so the person's own sends ours through the brief.
    is_taken = bool(wish.instructions) and launch_parts.has_flag(wish.arguments, *_APPEND)
    if wish.instructions and not is_taken:
        files[wish.path("instructions.md")] = wish.instructions
        flags.append(f"--append-system-prompt-file={wish.path('instructions.md')}")
        # Or a resumed conversation keeps the system prompt that it began with.
        flags += launch_parts.unless_given(wish, "off", "--system-prompt-snapshot")
    if wish.servers:
        files[wish.path("mcp.json")] = launch_parts.mcp_json(wish.servers)
        flags.append(f"--mcp-config={wish.path('mcp.json')}")  # Without `=` it takes the prompt.
    if wish.skills:
        files |= launch_parts.plugin_manifest(wish)
        flags.append(f"--plugin-dir={wish.path('plugin')}")
    flags += launch_parts.unless_given(wish, wish.model, "--model")
    flags += launch_parts.unless_given(wish, wish.resume, *_RESUME)
    folders = launch_parts.skill_copies(wish, "plugin", "skills")
    return Plan("claude", flags + wish.arguments, {}, files, folders, [], is_taken)


def has_conversation(session: str, environ: Mapping[str, str], root: str) -> bool | None:
    folder = environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home_folder(environ), ".claude")
    found = launch_parts.any_file(folder, "projects", "*", f"{session}.jsonl")
    project = re.sub(r"[^A-Za-z0-9]", "-", root)
    if any(os.path.basename(os.path.dirname(file)) == project for file in found):
        return True
    return None if found else False  # Whether it looks in another folder's project is its call.
