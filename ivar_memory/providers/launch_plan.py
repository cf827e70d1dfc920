"""What a launch wishes for, and how one client is started to grant it."""

import os
from typing import NamedTuple


class Server(NamedTuple):
    """An MCP server, by command or by URL."""

    name: str
    command: str | None
    args: list[str]
    env: dict[str, str]
    url: str | None
    headers: dict[str, str]


class Wish(NamedTuple):
    instructions: str
    servers: list[Server]  # With their variables already expanded.
    skills: list[tuple[str, str]]  # Name and folder.
    model: str | None
    resume: str | None
    arguments: list[str]  # The person's own, for the client.
    folder: str  # Private, for the files that the client must be given.

    def path(self, *parts: str) -> str:
        return os.path.join(self.folder, *parts)


class Plan(NamedTuple):
    program: str
    arguments: list[str]
    environment: dict[str, str]  # Only what is added to the person's.
    files: dict[str, str]  # Absolute path to text. The caller writes them, for the owner alone.
    folders: dict[str, str]  # Absolute destination to source. The caller copies them.
    unsupported: list[str]  # Sentences for the person.
    ignores_instructions: bool  # The caller delivers them through the brief.
