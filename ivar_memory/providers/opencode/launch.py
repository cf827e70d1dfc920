"""OpenCode takes further settings from one variable, on resume too."""

import json
import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ivar_memory.base.errors import BadInput
from ivar_memory.base.user import home_folder
from ivar_memory.providers import launching
from ivar_memory.providers.interface import LaunchRequest, LaunchServer, Plan

VARIABLE = "OPENCODE_CONFIG_CONTENT"


def plan(request: LaunchRequest, environ: Mapping[str, str]) -> Plan:
    files = {request.path("instructions.md"): request.instructions} if request.instructions else {}
    settings: dict[str, Any] = {}
    if files:
        settings["instructions"] = list(files)
    if request.skills:
        settings["skills"] = {"paths": [folder for _, folder in request.skills]}
    if request.servers:
        settings["mcp"] = {server.name: _server_entry(server) for server in request.servers}
    environment = {VARIABLE: _merge_with_environment(settings, environ)} if settings else {}
    flags = launching.flag_unless_given(request, request.model, "--model", "-m")
    flags += launching.flag_unless_given(
        request, request.resume, "--session", "-s", "--continue", "-c"
    )
    arguments = launching.append_flags(request.arguments, flags)
    return Plan("opencode", arguments, environment, files, {}, [], False)


def has_conversation(session: str, environ: Mapping[str, str], root: str) -> bool | None:
    data = environ.get("XDG_DATA_HOME") or os.path.join(home_folder(environ), ".local", "share")
    folder = os.path.abspath(os.path.join(data, "opencode"))
    if environ.get("OPENCODE_DB"):
        return None
    databases = launching.matching_files(folder, "opencode*.db")
    try:
        for file in databases:
            with closing(sqlite3.connect(f"{Path(file).as_uri()}?mode=ro", uri=True)) as database:
                if database.execute("SELECT 1 FROM session WHERE id = ?", [session]).fetchone():
                    return True
    except sqlite3.Error:
        return None
    return False if databases or not os.path.isdir(folder) else None


def _server_entry(server: LaunchServer) -> dict[str, object]:
    if server.url:
        return {"type": "remote", "url": server.url, "headers": server.headers}
    return {"type": "local", "command": [server.command, *server.args], "environment": server.env}


def _merge_with_environment(settings: dict[str, Any], environ: Mapping[str, str]) -> str:
    """Return the variable's new value: the user's own settings in it, merged with ours."""
    try:
        own = json.loads(environ.get(VARIABLE, "").strip() or "{}")
    except ValueError:
        own = None
    if not isinstance(own, dict):
        raise BadInput(
            "launch.bad_environment",
            f"{VARIABLE} is not a JSON object, so nothing can be added to it",
            "Write it without comments or trailing commas, or unset it.",
        )
    if isinstance(own.get("mcp"), dict):  # Two servers of one name must not blend.
        own["mcp"] = {k: v for k, v in own["mcp"].items() if k not in settings.get("mcp", {})}
    return json.dumps(_merged(own, settings), ensure_ascii=False)


def _merged(own: object, ours: object) -> object:
    if isinstance(own, dict) and isinstance(ours, dict):
        return own | {key: _merged(own.get(key), value) for key, value in ours.items()}
    if isinstance(own, list) and isinstance(ours, list):
        return own + [item for item in ours if item not in own]
    return ours
