"""The scripts of `composer.json`."""

from collections.abc import Iterator

from ivar_memory.statements.project import Project
from ivar_memory.statements.runners.interface import (
    Call,
    Manifest,
    Runner,
    Task,
    document,
    given,
    named,
    operands,
    strings,
    table,
    tasks_in,
)
from ivar_memory.statements.shell import Command

_VERBS = """archive audit bump clear-cache config create-project diagnose dump-autoload exec global
    help init install list outdated reinstall remove require run run-script search self-update show
    status update validate why"""


def _calls(command: Command) -> Iterator[Call]:
    found = list(operands(command.arguments, "-d --working-dir"))
    words = [word for word, _ in found]
    if len(words) > 1 and words[0].text in ("run", "run-script"):
        yield Call(words[1], given(found[0][1], "-d --working-dir"))
    elif words and words[0].text not in _VERBS.split():
        yield Call(words[0], given(found[0][1], "-d --working-dir"), is_open=True)


def _read(project: Project, path: str) -> Manifest:
    top = document(project, path)
    tasks, aliases = tasks_in(path, table(top, "scripts")), table(top, "scripts-aliases")
    others = [
        Task(name, task.evidence) for task in tasks for name in strings(aliases.get(task.name))
    ]
    return Manifest(tasks + others)


RUNNER = Runner(("composer",), "script", _calls, named(r"composer\.json"), _read)
