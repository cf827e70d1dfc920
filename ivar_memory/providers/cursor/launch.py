"""Launching Cursor's terminal agent. No flag is known for instructions, servers or skills.

The flags here come from reports, not from running it.
"""

from collections.abc import Mapping

from ivar_memory.providers import launching
from ivar_memory.providers.interface import LaunchRequest, Plan


def plan(request: LaunchRequest, environ: Mapping[str, str]) -> Plan:
    flags = launching.flag_unless_given(request, request.model, "--model", "-m")
    flags += launching.flag_unless_given(request, request.resume, "--resume", "--continue")
    notices = launching.servers_notice("Cursor", request, ".cursor/mcp.json")
    if names := ", ".join(name for name, _ in request.skills):
        notices.append(f"Cursor cannot be handed a skill, so it starts without: {names}.")
    return Plan(
        "cursor-agent", flags + request.arguments, {}, {}, {}, notices, bool(request.instructions)
    )
