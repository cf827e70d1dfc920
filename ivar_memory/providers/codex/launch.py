"""Codex takes settings as `-c KEY=TOML`, and resumes through a subcommand."""

import json
import os
import re
import sys
from collections.abc import Mapping

from ivar_memory.base.secrets.redact import find_secrets
from ivar_memory.base.user import home_folder
from ivar_memory.providers import launching
from ivar_memory.providers.interface import LaunchRequest, LaunchServer, Plan

IS_WINDOWS = os.name == "nt"
# Linux allows 128 KiB in one argument. On Windows, npm's shim allows 8,191 characters in all.
ARGUMENT_BYTES = 4_000 if IS_WINDOWS else 120_000
_TAKE_A_VALUE = {
    *("-a", "--ask-for-approval", "-c", "--config", "-C", "--cd", "-i", "--image", "-m", "--model"),
    *("-o", "--output-last-message", "-p", "--profile", "-s", "--sandbox", "--add-dir", "--color"),
    *("--disable", "--enable", "--local-provider", "--output-schema", "--env", "--remote"),
    *("--remote-auth-token-env", "--thread-source", "--cyber-access-program"),
}
_OTHER_COMMANDS = {
    *("agents", "app-server", "archive", "completion", "debug", "delete", "doctor", "features"),
    *("help", "login", "logout", "mcp", "plugin", "queue", "review", "sandbox", "update"),
}


def plan(request: LaunchRequest, environ: Mapping[str, str]) -> Plan:
    files: dict[str, str] = {}
    environment: dict[str, str] = {}
    settings, notices = [], launching.skills_notice("Codex", request)
    if text := launching.instructions_with_skills(request, request.skills):
        if len(_toml(text).encode()) > ARGUMENT_BYTES:
            file = request.path("instructions.md")
            files[file] = text
            text = f"Your instructions are in {file}. Read all of it before anything else."
            notices.append("The instructions are too long to hand to Codex: it gets their path.")
        settings.append(f"developer_instructions={_toml(text)}")
    for number, server in enumerate(request.servers):
        name = re.sub(r"[^A-Za-z0-9_-]", "_", server.name)  # A dot would begin another key.
        if server.url and find_secrets(server.url):
            notices.append(
                f"Codex takes a URL only on its command line, so it starts without {server.name}, "
                "whose URL holds a secret. Move the secret into a header."
            )
            continue
        if server.url:
            entry, variables = _remote_server(server, f"IVAR_MEMORY_HEADER_{number}")
            environment |= variables
        else:
            file = request.path(f"server-{number}.json")
            files[file], entry = _local_server(server, file)
        settings.append(f"mcp_servers.{name}={entry}")
    if request.model:
        settings.append(f"model={_toml(request.model)}")
    arguments, resumes = _arguments_with_resume(
        request, [word for s in settings for word in ("-c", s)]
    )
    return Plan("codex", arguments, environment, files, {}, notices, resumes and bool(text))


def has_conversation(session: str, environ: Mapping[str, str], root: str) -> bool | None:
    folder = environ.get("CODEX_HOME") or os.path.join(home_folder(environ), ".codex")
    return bool(
        launching.matching_files(folder, "sessions", "*", "*", "*", f"rollout-*-{session}.jsonl*")
    )


def _local_server(server: LaunchServer, file: str) -> tuple[str, str]:
    """Return a private file's content and the entry that runs it, as `ps` shows `-c` to anyone."""
    starter = os.path.join(os.path.dirname(__file__), "start_server.py")
    entry = f"{{command={_toml(sys.executable)},args={_toml(['-I', '-S', starter, file])}}}"
    content = launching.as_json({"command": [server.command, *server.args], "env": server.env})
    return content, entry


def _remote_server(server: LaunchServer, prefix: str) -> tuple[str, dict[str, str]]:
    """Return the server's entry, and the environment variables that hold its headers."""
    names = {header: f"{prefix}_{number}" for number, header in enumerate(server.headers)}
    pairs = ",".join(f"{_toml(header)}={_toml(name)}" for header, name in names.items())
    entry = f"{{url={_toml(server.url)},env_http_headers={{{pairs}}}}}"
    return entry, {name: server.headers[header] for header, name in names.items()}


def _arguments_with_resume(request: LaunchRequest, settings: list[str]) -> tuple[list[str], bool]:
    """Return all arguments, with `resume ID` before the prompt, and whether they resume."""
    arguments = request.arguments
    at = _next_operand(arguments, 0)
    if arguments[at : at + 1] in (["exec"], ["e"]):
        at = _next_operand(arguments, at + 1)
    word = arguments[at] if at < len(arguments) else ""
    resumes = word in ("resume", "fork")
    can_resume = not resumes and word not in _OTHER_COMMANDS
    resume = ["resume", request.resume] if request.resume and can_resume else []
    return [*settings, *arguments[:at], *resume, *arguments[at:]], resumes or bool(resume)


def _next_operand(arguments: list[str], at: int) -> int:
    """Return the index of the next argument that is neither an option nor an option's value."""
    while at < len(arguments) and arguments[at].startswith("-"):
        if arguments[at] in ("-", "--"):
            break
        at += 2 if arguments[at] in _TAKE_A_VALUE else 1
    return min(at, len(arguments))


def _toml(value: object) -> str:
    """Return a string or a list as TOML, which is JSON with a few more characters escaped."""
    text = json.dumps(value, ensure_ascii=False)
    # TOML forbids DEL. On Windows the shim passes through cmd.exe, which would obey the others.
    escaped = "[\x7f&|<>^%!]" if IS_WINDOWS else "\x7f"
    return re.sub(escaped, lambda match: f"\\u{ord(match[0]):04x}", text)
