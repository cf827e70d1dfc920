"""What a runner of tasks provides: how it is called, and how its manifests are read."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ivar_memory.anchors.documents.document import read_document
from ivar_memory.anchors.documents.values import Unreadable, Value, form_of
from ivar_memory.statements.model import Evidence
from ivar_memory.statements.project import Project
from ivar_memory.statements.shell import Command, Word

ANY_PACKAGE = "*"


class Call(NamedTuple):
    """A task that a command runs."""

    name: Word
    folder: str = ""  # Given by an option, such as `-C`.
    package: str = ""  # Of a workspace, given by an option such as `--filter`.
    is_open: bool = False  # The name may also be that of a program or a plug-in.


class Task(NamedTuple):
    name: str  # With `*` for the part that a pattern leaves open.
    evidence: Evidence
    body: str = ""  # Equal after a pure rename.


class Include(NamedTuple):
    paths: Sequence[str]  # From the manifest's folder. Each may be a glob, and one should match.
    prefix: str = ""  # For the names of its tasks.


class Manifest(NamedTuple):
    tasks: Sequence[Task]
    includes: Sequence[Include] = ()
    is_whole: bool = True  # False where only running it would tell all of its tasks.
    package: str = ""


class Runner(NamedTuple):
    programs: Sequence[str]
    noun: str  # What it calls a task.
    calls: Callable[[Command], Iterable[Call]]
    manifest: re.Pattern[str]  # Matches the end of a manifest's path, from the folder it serves.
    read: Callable[[Project, str], Manifest]  # Raises `Unreadable`.
    parts: re.Pattern[str] | None = None  # Found in the paths of the files that it may include.


def named(pattern: str) -> re.Pattern[str]:
    """A pattern for the paths that end so."""
    return re.compile(rf"(?<![^/])(?:{pattern})$")


def operands(
    words: Sequence[Word], takes_value: str = ""
) -> Iterator[tuple[Word, Mapping[str, str]]]:
    """Each word before `--` that is no option, with all the options of the command."""
    options: dict[str, str] = {}
    found, remaining, with_value = [], iter(words), takes_value.split()
    for word in remaining:
        option, equals, value = word.text.partition("=")
        if word.text == "--":
            break
        if option in with_value and not equals:
            options[option] = next(remaining, word).text.strip("\"'")
        elif option.startswith("-"):
            options[option] = value.strip("\"'")
        elif not equals and not word.text.isdigit():
            found.append(word)
    return ((word, options) for word in found)


def given(options: Mapping[str, str], names: str) -> str:
    """The value of whichever of these options is there."""
    return next((options[name] for name in names.split() if name in options), "")


def has_any(options: Mapping[str, str], names: str) -> bool:
    return not options.keys().isdisjoint(names.split())


def document(project: Project, path: str, suffix: str = "") -> Value:
    """The top of a JSON, TOML or YAML file. Raises `Unreadable`."""
    found = read_document(path + suffix, project.tree.read(path))
    if found.fault:
        raise Unreadable(found.fault)
    return found.values[0] if found.values else Value({}, 1, 1)


def table(value: Value | None, *keys: str) -> dict[str, Value]:
    """The mapping under these keys; empty if there is none."""
    content = value.content if value and isinstance(value.content, dict) else {}
    return table(content.get(keys[0]), *keys[1:]) if keys else content


def strings(value: Value | None) -> list[str]:
    """A string, or the strings of a list."""
    items = value.content if value and isinstance(value.content, list) else [value]
    contents = (item.content for item in items if item)
    return [text[1:] for text in contents if isinstance(text, str) and text.startswith('"')]


def tasks_in(path: str, entries: Mapping[str, Value], aliases: str = "") -> list[Task]:
    """A task for each entry, and for each name under its key `aliases`."""
    return [
        Task(name, Evidence(path, value.line), "\n".join(form_of(value)))
        for key, value in entries.items()
        for name in (key, *strings(table(value).get(aliases)))
    ]
