"""The tasks of Rake. Gems add their own, so the set is never known whole."""

import re
from collections.abc import Iterator

from ivar_memory.statements.model import Evidence
from ivar_memory.statements.project import Project
from ivar_memory.statements.runners.interface import (
    Call,
    Include,
    Manifest,
    Runner,
    Task,
    named,
    operands,
)
from ivar_memory.statements.runners.recipes import MAX_LINES
from ivar_memory.statements.shell import Command, Word

_DECLARES = re.compile(
    r"""\s*+(namespace|(?:multi)?task|[\w:]*Task\.new)[ (]++[:"']?(\w++(?:[:-]\w++)*+)(?!#)"""
)


def _calls(command: Command) -> Iterator[Call]:
    words = [word for word, _ in operands(command.arguments, "-f -r -T -D")]
    for word in words[:1] if command.program.text.endswith("rails") else words:
        yield Call(Word(word.text.partition("[")[0], word.start), is_open=True)


def _read(project: Project, path: str) -> Manifest:
    tasks = []
    namespaces: dict[int, str] = {}  # By their indentation.
    for number, line in enumerate(project.code.lines(path)[:MAX_LINES], 1):
        if found := _DECLARES.match(line):
            depth = found.start(1)
            namespaces = {indent: name for indent, name in namespaces.items() if indent < depth}
            if found[1] == "namespace":
                namespaces[depth] = found[2]
            else:
                name = ":".join([*namespaces.values(), found[2]])
                tasks.append(Task(name, Evidence(path, number)))
    includes = [] if path.endswith(".rake") else [Include(["*.rake"])]
    return Manifest(tasks, includes, is_whole=False)


RUNNER = Runner(
    ("rake", "rails"), "task", _calls, named("[Rr]akefile"), _read, parts=re.compile(r"\.rake$")
)
