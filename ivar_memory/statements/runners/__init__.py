"""The runners of tasks. To add one, write a `Runner` (see `interface.py`) and list it below."""

from ivar_memory.statements.runners import (
    cargo,
    composer,
    just,
    make,
    mise,
    node,
    python,
    rake,
    taskfile,
)
from ivar_memory.statements.runners.interface import Runner

RUNNERS: dict[str, Runner] = {
    "cargo": cargo.RUNNER,
    "composer": composer.RUNNER,
    "just": just.RUNNER,
    "make": make.RUNNER,
    "mise": mise.RUNNER,
    "node": node.RUNNER,
    "python": python.RUNNER,
    "rake": rake.RUNNER,
    "task": taskfile.RUNNER,
}

_BY_PROGRAM = {program: name for name, runner in RUNNERS.items() for program in runner.programs}


def runner_of(program: str) -> str:
    """The runner that a command starts with. Any other program may be an entry point."""
    return _BY_PROGRAM.get(program.removeprefix("./").removeprefix("bin/"), "python")
