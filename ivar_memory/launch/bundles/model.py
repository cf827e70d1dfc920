"""What a bundle holds. Paths are absolute."""

from typing import Literal, NamedTuple

from ivar_memory.providers.interface import LaunchServer

FILE = "bundle.toml"
INSTRUCTIONS = "instructions.md"
VERSION = 1

Origin = Literal["hall", "user"]


class ContextFile(NamedTuple):
    name: str  # As the bundle writes it.
    text: str  # Redacted.


class Skill(NamedTuple):
    name: str
    folder: str


class Bundle(NamedTuple):
    """As much of it as could be read. `problems` says what could not, each with its line."""

    name: str
    origin: Origin
    folder: str
    description: str
    instructions: str
    context: list[ContextFile]
    servers: list[LaunchServer]  # Their values may hold `${VARIABLE}`.
    skills: list[Skill]
    problems: list[tuple[int, str]]
