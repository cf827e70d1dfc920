"""The tasks of mise: those in its settings, and the scripts in its folders of tasks."""

import posixpath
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
    given,
    named,
    operands,
    strings,
    table,
    tasks_in,
)
from ivar_memory.statements.shell import Command

_SETTINGS = named(r"(?:\.config/)?\.?mise(?:/config)?(?:\.[\w-]+)?\.toml")
_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")
_ALIASES = re.compile(r"(?m)^(?:#|//) ?\[?MISE\]? alias(?:es)? ?=(.*)")
_MAX_SCRIPTS = 500


def _calls(command: Command) -> Iterator[Call]:
    found = list(operands(command.arguments, "-C --cd -E --env -j --jobs -o --output -t --tool"))
    words = [word for word, _ in found]
    if len(words) > 1 and words[0].text in ("run", "r"):
        yield Call(words[1], given(found[0][1], "-C --cd"))
    elif words and ":" in words[0].text:  # None of mise's own verbs has a colon.
        yield Call(words[0], given(found[0][1], "-C --cd"))


def _read(project: Project, path: str) -> Manifest:
    home, top = _SETTINGS.sub("", path), document(project, path)
    included = strings(table(top, "task_config").get("includes"))
    folders = tuple(posixpath.normpath(home + name) + "/" for name in (*_FOLDERS, *included))
    scripts = [file for file in project.tree.keys if file.startswith(folders)]
    project.tree.hold(scripts[:_MAX_SCRIPTS])
    tasks = tasks_in(path, table(top, "tasks"), "alias")
    for script in scripts[:_MAX_SCRIPTS]:
        folder = next(filter(script.startswith, folders))
        name = script.removeprefix(folder).replace("/", ":").removesuffix(":_default")
        aliases = re.findall(r"[\w:-]+", " ".join(_ALIASES.findall(project.code.text(script))))
        names = dict.fromkeys([posixpath.splitext(name)[0], name, *aliases])
        tasks += [Task(each, Evidence(script), project.tree.keys[script]) for each in names]
    for name in included:
        if (file := posixpath.normpath(home + name)) in project.tree.keys:
            tasks += tasks_in(file, table(document(project, file, ".toml")), "alias")
    is_whole = len(scripts) <= _MAX_SCRIPTS and not any(":" in name for name in included)
    return Manifest(tasks, is_whole=is_whole)


RUNNER = Runner(("mise",), "task", _calls, _SETTINGS, _read, parts=re.compile("tasks"))
