"""OMP, from its source. Servers and skills travel in a plugin of Claude Code's format."""

from collections.abc import Mapping

from ivar_memory.providers import launch_parts
from ivar_memory.providers.launch_plan import Plan, Wish

_RESUME = ("--resume", "-r", "--session", "--continue", "-c", "--fork", "--no-session")


def plan(wish: Wish, environ: Mapping[str, str]) -> Plan:
    files, flags = {}, []
    # It takes one appended prompt, so the person's own sends ours through the brief.
    is_taken = bool(wish.instructions) and launch_parts.has_flag(
        wish.arguments, "--append-system-prompt"
    )
    if wish.instructions and not is_taken:  # The flag takes a text or the path of one.
        files[wish.path("instructions.md")] = wish.instructions
        flags += ["--append-system-prompt", wish.path("instructions.md")]
    if wish.servers:
        files[wish.path("plugin", ".mcp.json")] = launch_parts.mcp_json(wish.servers)
    if wish.servers or wish.skills:
        files |= launch_parts.plugin_manifest(wish)
        flags += ["--plugin-dir", wish.path("plugin")]
    if wish.model and not launch_parts.has_flag(wish.arguments, "--model"):
        flags += ["--model", wish.model]
    if wish.resume and not launch_parts.has_flag(wish.arguments, *_RESUME):
        flags += ["--resume", wish.resume]
    folders = launch_parts.skill_copies(wish, "plugin", "skills")
    return Plan("omp", flags + wish.arguments, {}, files, folders, [], is_taken)


def has_conversation(session: str, environ: Mapping[str, str], root: str) -> bool | None:
    return None
