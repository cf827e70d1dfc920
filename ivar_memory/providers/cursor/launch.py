"""Cursor's terminal agent, from reports. No flag is known for instructions, servers or skills."""

from collections.abc import Mapping

from ivar_memory.providers import launch_parts
from ivar_memory.providers.launch_plan import Plan, Wish


def plan(wish: Wish, environ: Mapping[str, str]) -> Plan:
    flags = launch_parts.unless_given(wish, wish.model, "--model", "-m")
    flags += launch_parts.unless_given(wish, wish.resume, "--resume", "--continue")
    notices = launch_parts.servers_notice("Cursor", wish, ".cursor/mcp.json")
    if names := ", ".join(name for name, _ in wish.skills):
        notices.append(f"Cursor cannot be handed a skill, so it starts without: {names}.")
    return Plan(
        "cursor-agent", flags + wish.arguments, {}, {}, {}, notices, bool(wish.instructions)
    )


def has_conversation(session: str, environ: Mapping[str, str], root: str) -> bool | None:
    return None
