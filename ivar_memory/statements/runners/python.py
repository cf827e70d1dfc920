"""Python's entry points. Any other program may be installed, so the set is never known whole."""

import re
from collections.abc import Iterator

from ivar_memory.statements.model import Evidence
from ivar_memory.statements.project import Project
from ivar_memory.statements.runners.interface import (
    Call,
    Manifest,
    Runner,
    Task,
    document,
    named,
    table,
    tasks_in,
)
from ivar_memory.statements.shell import Command

_TABLES = (
    ("project", "scripts"),
    ("project", "gui-scripts"),
    ("tool", "poetry", "scripts"),
    ("tool", "pdm", "scripts"),
)
_ENTRY_POINT = re.compile(r"""(?:^|["'])\s*+([\w.-]++) *= *([\w.]++:[\w.]+)""")
_OTHERS = ("python", "python3", "uv", "poetry", "node", "go", "bash", "sh")
_MAX_LINE = 500


def _calls(command: Command) -> Iterator[Call]:
    if command.program.text not in _OTHERS:
        yield Call(command.program, is_open=True)


def _read(project: Project, path: str) -> Manifest:
    if path.endswith(".toml"):
        top = document(project, path)
        return Manifest([task for keys in _TABLES for task in tasks_in(path, table(top, *keys))])
    tasks = [
        Task(name, Evidence(path, number), target)
        for number, line in enumerate(project.code.lines(path), 1)
        for name, target in _ENTRY_POINT.findall(line[:_MAX_LINE])
    ]
    return Manifest(tasks)


RUNNER = Runner((), "entry point", _calls, named(r"pyproject\.toml|setup\.(?:cfg|py)"), _read)
