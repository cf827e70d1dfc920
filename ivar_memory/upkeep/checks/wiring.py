"""Why a client's sessions would go unrecorded."""

import os
from collections.abc import Iterator

from ivar_memory.install import clients
from ivar_memory.install.formats import json_settings, parts
from ivar_memory.install.formats.pending_edit import PendingEdit
from ivar_memory.install.formats.text import Unsafe
from ivar_memory.install.wiring import is_wired
from ivar_memory.providers.interface import PROGRAM, Hooks, Part, Plugin
from ivar_memory.repo import config
from ivar_memory.repo.hall import Hall
from ivar_memory.upkeep.checks.problem import Problem


def wiring_findings(hall: Hall, search_path: str) -> Iterator[Problem]:
    for name in clients.with_files(hall) if hall.settings.capture else ():
        for part in clients.client(name).parts:
            if fault := _capture_fault(hall, part):
                message = f"{clients.client(name).title} is not fully recorded: {fault}"
                hint = f"Run `ivar-memory init --provider {name}`."
                yield Problem("provider.capture_hook_missing", "warning", message, hint)
    if not has_wired_client(hall):
        return
    if not os.path.exists(hall.file(config.FILE)):
        message = f"there is no {config.FILE}, so the clients' hooks do nothing here"
        yield Problem("hall.not_initialized", "warning", message, "Run `ivar-memory init`.")
    if not clients.is_installed(PROGRAM, search_path):
        message = f"`{PROGRAM}` is not on PATH, so the clients' hooks and server cannot start it"
        hint = "Install it with `uv tool install` or `pipx install`, or add its folder to PATH."
        yield Problem("provider.command_missing", "warning", message, hint)


def has_wired_client(hall: Hall) -> bool:
    return any(is_wired(hall, name) for name in clients.with_files(hall))


def _capture_fault(hall: Hall, part: Part) -> str | None:
    if not isinstance(part, Hooks | Plugin):
        return None
    path = clients.place(hall, part)
    try:
        text = PendingEdit(hall, path).text
        if text is None:
            return f"{path} is missing"
        if isinstance(part, Plugin):
            return None if parts.add(text, part) == text else f"{path} differs from this release's"
        missing = json_settings.missing_hooks(text, part)
    except Unsafe as cause:
        return f"{path} {cause}"
    events = ", ".join(hook.event for hook in missing if hook.verb == "capture")
    return f"{path} has no capture hook for {events}" if events else None
