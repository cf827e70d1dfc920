"""Cargo's aliases. Any other word may be a plug-in, so the set is never known whole."""

from collections.abc import Iterator

from ivar_memory.statements.project import Project
from ivar_memory.statements.runners.interface import (
    Call,
    Manifest,
    Runner,
    document,
    named,
    table,
    tasks_in,
)
from ivar_memory.statements.shell import Command

_VERBS = """add b bench build c check clean clippy d doc fetch fix fmt init install metadata new
    package publish r remove run t test tree uninstall update vendor"""


def _calls(command: Command) -> Iterator[Call]:
    words = [word for word in command.arguments if not word.text.startswith("+")]
    if words and words[0].text not in _VERBS.split():
        yield Call(words[0], is_open=True)


def _read(project: Project, path: str) -> Manifest:
    return Manifest(tasks_in(path, table(document(project, path, ".toml"), "alias")))


RUNNER = Runner(("cargo",), "alias", _calls, named(r"\.cargo/config(?:\.toml)?"), _read)
