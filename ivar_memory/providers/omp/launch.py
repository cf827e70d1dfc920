"""Launching OMP, as its source describes it. Servers and skills go in a Claude Code plugin."""

from collections.abc import Mapping

from ivar_memory.providers import launching
from ivar_memory.providers.interface import LaunchRequest, Plan

_RESUME = ("--resume", "-r", "--session", "--continue", "-c", "--fork", "--no-session")


def plan(request: LaunchRequest, environ: Mapping[str, str]) -> Plan:
    files, flags = {}, []
    # It takes only one appended prompt. If the user passed one, ours goes through the brief.
    has_own_prompt = bool(request.instructions) and launching.has_flag(
        request.arguments, "--append-system-prompt"
    )
    if request.instructions and not has_own_prompt:  # The flag takes a text or the path of one.
        files[request.path("instructions.md")] = request.instructions
        flags += ["--append-system-prompt", request.path("instructions.md")]
    if request.servers:
        files[request.path("plugin", ".mcp.json")] = launching.mcp_json(request.servers)
    if request.servers or request.skills:
        files |= launching.plugin_manifest(request)
        flags += ["--plugin-dir", request.path("plugin")]
    if request.model and not launching.has_flag(request.arguments, "--model"):
        flags += ["--model", request.model]
    if request.resume and not launching.has_flag(request.arguments, *_RESUME):
        flags += ["--resume", request.resume]
    folders = launching.skill_copies(request, "plugin", "skills")
    return Plan("omp", flags + request.arguments, {}, files, folders, [], has_own_prompt)
