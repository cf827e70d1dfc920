"""The tasks of a Taskfile, with its aliases and includes."""

import re
from collections.abc import Iterator

from ivar_memory.statements.project import Project
from ivar_memory.statements.runners.interface import (
    Call,
    Include,
    Manifest,
    Runner,
    document,
    given,
    has_any,
    named,
    operands,
    strings,
    table,
    tasks_in,
)
from ivar_memory.statements.shell import Command


def _calls(command: Command) -> Iterator[Call]:
    for word, options in operands(command.arguments, "-d --dir -o --output --completion"):
        if not has_any(options, "-t --taskfile -g --global"):
            yield Call(word, given(options, "-d --dir"))


def _read(project: Project, path: str) -> Manifest:
    top = document(project, path, ".yml")
    includes = []
    for name, value in table(top, "includes").items():
        options = table(value)
        place = "".join(strings(options.get("taskfile", value)))
        is_flat = "flatten" in options and options["flatten"].content == "true"
        for prefix in (name, *strings(options.get("aliases"))):
            files = [place, f"{place}/[Tt]askfile*.y*ml"]
            includes.append(Include(files, "" if is_flat else f"{prefix}:"))
    return Manifest(tasks_in(path, table(top, "tasks"), "aliases"), includes)


RUNNER = Runner(
    ("task", "go-task"),
    "task",
    _calls,
    named(r"[Tt]askfile(?:\.dist)?\.ya?ml"),
    _read,
    parts=re.compile(r"(?i)task.*\.ya?ml$"),
)
