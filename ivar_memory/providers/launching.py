"""Planning the launch of any client, and the pieces of a plan that several clients share."""

import glob
import json
import os
import re
from collections.abc import Mapping

from ivar_memory.base.errors import BadInput
from ivar_memory.providers import LAUNCHABLE, PROVIDERS, interface, provider_module
from ivar_memory.providers.interface import LaunchRequest, LaunchServer, Plan


def plan_for(provider: str, request: LaunchRequest, environ: Mapping[str, str]) -> Plan:
    """Return how to start the client. An empty request starts it with no additions."""
    return _launch_module(provider).plan(request, environ)


def has_conversation(
    provider: str, session: str, environ: Mapping[str, str], root: str
) -> bool | None:
    """Return whether the client's own files hold the conversation, or None if unknown."""
    client = _launch_module(provider)
    if not re.fullmatch(r"[\w.-]+", session):  # The id becomes part of a file pattern.
        return False
    if not hasattr(client, "has_conversation"):
        return None
    return client.has_conversation(session, environ, root)


def _launch_module(provider: str) -> interface.LaunchModule:
    if provider in LAUNCHABLE:
        module: interface.LaunchModule = provider_module(provider, "launch")
        return module
    hint = f"Choose one of: {', '.join(LAUNCHABLE)}."
    if provider in PROVIDERS:
        reason = interface.client_named(provider).why_not_launchable
        raise BadInput("launch.unsupported", f"{provider} cannot be launched: {reason}", hint)
    raise BadInput("provider.unknown", f"there is no provider named {provider!r}", hint)


def has_flag(arguments: list[str], *flags: str) -> bool:
    """Return whether the arguments hold one of the flags, alone or as `flag=value`."""
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    return any(option.partition("=")[0] in flags for option in options)


def flag_unless_given(
    request: LaunchRequest, value: str | None, flag: str, *rivals: str
) -> list[str]:
    """Return `[flag=value]`, or nothing if the user passed it: some clients reject a second."""
    return [f"{flag}={value}"] if value and not has_flag(request.arguments, flag, *rivals) else []


def append_flags(arguments: list[str], flags: list[str]) -> list[str]:
    """Return the arguments with the flags added at the end, but before any `--`."""
    at = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:at], *flags, *arguments[at:]]


def instructions_with_skills(request: LaunchRequest, skills: list[tuple[str, str]]) -> str:
    """Return the instructions with each skill's path, for a client that takes no skills."""
    if not skills:
        return request.instructions
    lines = "".join(f"- {name}: {os.path.join(folder, 'SKILL.md')}\n" for name, folder in skills)
    section = f"## Skills\n\nRead a skill's file before a task that it may cover.\n\n{lines}"
    return f"{request.instructions.rstrip()}\n\n{section}".lstrip()


def skills_notice(title: str, request: LaunchRequest) -> list[str]:
    names = ", ".join(name for name, _ in request.skills)
    notice = f"{title} cannot be handed a skill, so its instructions name the SKILL.md of: {names}."
    return [notice] if names else []


def servers_notice(title: str, request: LaunchRequest, settings: str) -> list[str]:
    names = ", ".join(server.name for server in request.servers)
    notice = f"{title} cannot be handed a server, so it starts without: {names}."
    return [f"{notice} It reads servers from {settings}."] if names else []


def skill_copies(request: LaunchRequest, *parent: str) -> dict[str, str]:
    return {request.path(*parent, name): folder for name, folder in request.skills}


def plugin_manifest(request: LaunchRequest) -> dict[str, str]:
    """Return the file that makes `plugin/` a plugin in Claude Code's format."""
    return {request.path("plugin", ".claude-plugin", "plugin.json"): as_json({"name": "bundle"})}


def mcp_json(servers: list[LaunchServer]) -> str:
    """Return the servers in the format of `.mcp.json`."""
    entries = {
        s.name: {"type": "http", "url": s.url, "headers": s.headers}
        if s.url
        else {"command": s.command, "args": s.args, "env": s.env}
        for s in servers
    }
    return as_json({"mcpServers": entries})


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def matching_files(folder: str, *pattern: str) -> list[str]:
    return glob.glob(os.path.join(glob.escape(folder), *pattern))
