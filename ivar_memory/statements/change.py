"""What a diff took out of the code. The gate judges only the statements that have some of it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from ivar_memory.anchors.moves import Moves
from ivar_memory.anchors.trees import last_part
from ivar_memory.anchors.vocabulary import is_code
from ivar_memory.statements.project import Project, per_project, whole_words

_WORD = re.compile(r"\w+")


class Change:
    def __init__(self, old: Project, new: Project) -> None:
        self.old = old
        self.new = new
        self.moves = Moves(old.code, new.code)

    @cached_property
    def paths(self) -> list[str]:
        """The files that were added, removed or edited."""
        return sorted({path for path, _ in self.old.tree.keys.items() ^ self.new.tree.keys.items()})

    @cached_property
    def file_names(self) -> set[str]:
        """The last part of each of `paths`."""
        return set(map(last_part, self.paths))

    @cached_property
    def gone(self) -> list[str]:
        """The files and folders that only the old tree has."""
        old, new = self.old.tree, self.new.tree
        files = [path for path in self.paths if path not in new.keys]
        return [*files, *sorted(old.folders - new.folders)] if files else []

    @cached_property
    def gone_names(self) -> set[str]:
        """The last part of each of `gone`."""
        return set(map(last_part, self.gone))

    @cached_property
    def removed(self) -> dict[str, str]:
        """For each file of code, the lines that it no longer has."""
        return _only_in(self.old, self.new, self.paths)

    @cached_property
    def added(self) -> dict[str, str]:
        """For each file of code, the lines that it did not have."""
        return _only_in(self.new, self.old, self.paths)

    @cached_property
    def removed_words(self) -> set[str]:
        """The words of `removed`, in lower case."""
        return {word for text in self.removed.values() for word in _WORD.findall(text.lower())}

    @cached_property
    def added_words(self) -> set[str]:
        """The words of `added`, in lower case."""
        return {word for text in self.added.values() for word in _WORD.findall(text.lower())}

    def reaches(self, words: set[str]) -> bool:
        """False only if no statement made of these words, in lower case, can have changed."""
        return bool(self.gone) or not words.isdisjoint(self._words)

    @cached_property
    def _words(self) -> set[str]:
        stems = (name.rpartition(".")[0] or name for name in self.file_names)
        is_added = not self.old.tree.keys.keys() >= self.new.tree.keys.keys()
        versions = (word.lstrip("v") for word in self.removed_words if word.lstrip("v").isdigit())
        spellings = (f"{number} v{number}" for number in versions)
        names = " ".join([*stems, *spellings, *(self.paths if is_added else ())])
        return {
            *_WORD.findall(names.lower()),
            *self.removed_words,
            *self.added_words,
            *self._words_beside_added(),
        }

    def _words_beside_added(self) -> Iterator[str]:
        """A new member of an enum outdates a list that names only its neighbours."""
        for path, added in self.added.items():
            new = set(added.split("\n"))
            for pair in pairwise(self.new.code.lines(path)):
                if (pair[0] in new) != (pair[1] in new):
                    yield from _WORD.findall(" ".join(pair).lower())

    def removes_words_of(self, text: str) -> bool:
        """Whether every word of `text` is on some removed line."""
        return self.removed_words.issuperset(_WORD.findall(text.lower()))

    def files_that_lost(self, text: str) -> list[str]:
        """The files that had `text` on a removed line, and now have it at most in a comment."""
        return _files_that_lost(self.new, self, text) if self.removes_words_of(text) else []


@per_project
def _files_that_lost(new: Project, change: Change, text: str) -> list[str]:
    pattern = whole_words(text)
    had = (path for path, lines in change.removed.items() if pattern.search(lines))
    return [path for path in had if not any(new.occurrences(text, [path]))]


def _only_in(one: Project, other: Project, changed: list[str]) -> dict[str, str]:
    paths = [path for path in changed if path in one.tree.keys and is_code(path)]
    one.tree.hold(paths)
    other.tree.hold(paths)
    found = {}
    for path in paths:
        kept = set(map(str.strip, other.code.lines(path)))
        if lines := [line for line in one.code.lines(path) if line.strip() not in kept]:
            found[path] = "\n".join(lines)
    return found
