"""Looking up a tree's symbols by name. Each blob is parsed once, and kept in the index."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ivar_memory.anchors.kinds import kind_of, outline
from ivar_memory.anchors.languages import language_of
from ivar_memory.anchors.parsing.symbols import Outline
from ivar_memory.anchors.parsing.syntax import naming_of
from ivar_memory.anchors.trees import Tree
from ivar_memory.anchors.vocabulary import is_code
from ivar_memory.anchors.words import WordIndex
from ivar_memory.storage.sqlite import Transaction


class Definition(NamedTuple):
    path: str
    name: str
    kind: str
    line: int
    letters: str  # Of its path and its name: see `letters_of`.


class Keys(NamedTuple):
    lines: dict[str, int]  # By key or heading.
    sound: bool


class Catalogue:
    """With `words`, a file is parsed only when a name that it spells is looked up."""

    def __init__(self, tree: Tree, db: sqlite3.Connection, words: WordIndex | None = None) -> None:
        self.tree = tree
        self._db = db
        self._words = words
        self._definitions: dict[str, list[Definition]] = {}
        self._documents: dict[str, Keys] = {}
        self._paths_by_outline: dict[int, list[str]] = {}
        self._is_complete = False

    def definitions(self, leaf: str, within: Collection[str] | None = None) -> Sequence[Definition]:
        """Every symbol whose own name, after the last dot, is `leaf`.

        They are sought in the files `within`, or else in all that `is_code`. Failing that, those
        whose language adds a sigil to a name, as in `each!` or `$count`.
        """
        found = self._named(leaf, within)
        if found or (bare := leaf.removeprefix("$").removesuffix("!")) == leaf:
            return found
        sigil = leaf.replace(bare, "", 1)
        return [
            entry for entry in self._named(bare, within) if sigil == naming_of(entry.path).sigil
        ]

    def _named(self, leaf: str, within: Collection[str] | None) -> Sequence[Definition]:
        if within is not None:
            self.prepare(within)
            return sorted(each for each in self._select("leaf = ?", [leaf]) if each.path in within)
        if leaf not in self._definitions:
            self.prepare_names([leaf])
            found = self._select("leaf = ?", [leaf])
            self._definitions[leaf] = sorted(each for each in found if is_code(each.path))
        return self._definitions[leaf]

    def _select(self, test: str, values: Sequence[str]) -> list[Definition]:
        rows = self._db.execute(
            f"SELECT outline, name, kind, line FROM symbols WHERE {test}", values
        )
        return [
            Definition(path, name, kind, line, letters_of(f"{path} {name}"))
            for number, name, kind, line in rows
            for path in self._paths_by_outline.get(number, ())
        ]

    def document(self, path: str) -> Keys:
        """A file's keys or headings. They are read only for a file that a page cites."""
        if path not in self._documents:
            keys, _, sound = outline(path, self.tree.read(path))
            self._documents[path] = Keys({key.name: key.line for key in keys}, sound)
        return self._documents[path]

    def holding(self, parts: Sequence[str]) -> list[Definition]:
        """Every symbol whose name, in lower case and without `_`, holds all of `parts`."""
        self.prepare()
        tests = ["instr(replace(lower(name), '_', ''), ?)"] * len(parts)
        return self._select(" AND ".join(tests), parts)

    def origins(self, name: str) -> set[str]:
        """The packages that the tree imports `name` from."""
        self.prepare_names([name])
        present = self._paths_by_outline
        rows = self._db.execute("SELECT outline, origin FROM imports WHERE name = ?", (name,))
        return {origin for number, origin in rows if any(map(is_code, present.get(number, ())))}

    def names_in(self, paths: Collection[str]) -> set[str]:
        """The leaves that these files define, and the names that they import."""
        listed = ",".join(map(str, self._outlines_of(paths)))
        rows = self._db.execute(
            f"""SELECT leaf FROM symbols WHERE outline IN ({listed})
            UNION SELECT name FROM imports WHERE outline IN ({listed})"""
        )
        return {name for (name,) in rows}

    def symbols_in(self, paths: Collection[str]) -> set[tuple[str, str]]:
        """The path and the qualified name of each symbol that these files define."""
        held = self._outlines_of(paths)
        listed = ",".join(map(str, held))
        rows = self._db.execute(f"SELECT outline, name FROM symbols WHERE outline IN ({listed})")
        return {(path, name) for number, name in rows for path in held[number]}

    def _outlines_of(self, paths: Collection[str]) -> dict[int, list[str]]:
        self.prepare(paths)
        return {
            number: wanted
            for number, same in self._paths_by_outline.items()
            if (wanted := [path for path in same if path in paths])
        }

    def prepare(self, paths: Iterable[str] | None = None) -> None:
        """Parse, in one batch, those of these files that the index lacks. By default, all code."""
        waiting = self._unparsed
        wanted = filter(is_code, waiting) if paths is None else waiting.keys() & set(paths)
        if due := {waiting[path]: path for path in sorted(wanted)}:
            numbers = dict(self._parse(list(due.values())))
            for path, key in list(waiting.items()):
                if key in due:
                    del waiting[path]
                    self._paths_by_outline.setdefault(numbers.get(key, 0), []).append(path)

    def prepare_names(self, names: Iterable[str]) -> None:
        """Parse the files that may define or import one of these names."""
        if self._words and self._is_mostly_unparsed:
            self.prepare(
                {path for name in names for path in self._words.files_with(self.tree, name)}
            )
        elif not self._is_complete:
            self.prepare()
            self._is_complete = True

    def is_sound(self, path: str) -> bool:
        """Whether a symbol that is not found in this file is really not there."""
        if kind_of(path).read_part:
            return self.document(path).sound
        self.prepare([path])
        row = self._db.execute(
            "SELECT sound FROM outlines WHERE key = ?", (self.tree.reading_key(path),)
        ).fetchone()
        return bool(row and row[0])

    @cached_property
    def _unparsed(self) -> dict[str, str]:
        """The source files that the index lacks, with their keys. The others are noted at once."""
        sources = (path for path in self.tree.keys if language_of(path))
        keys = {
            path: self.tree.reading_key(path) for path in sources if path not in self.tree.links
        }
        numbers = self._numbers(list(keys.values()))
        for path, key in keys.items():
            if key in numbers:
                self._paths_by_outline.setdefault(numbers[key], []).append(path)
        return {path: key for path, key in keys.items() if key not in numbers}

    @cached_property
    def _is_mostly_unparsed(self) -> bool:
        """Whether reading all the code for its words is quicker than parsing what is left."""
        return sum(map(is_code, self._unparsed)) > max(30, len(self.tree.keys) // 50)

    def _parse(self, paths: list[str]) -> Iterator[tuple[str, int]]:
        from ivar_memory.anchors.parsing.batches import outline_all

        files = ((path, data) for path, data in self.tree.read_each(paths) if data is not None)
        for batch in outline_all(files):
            keyed = [(self.tree.reading_key(path), found) for path, found in batch]
            with Transaction(self._db):
                stored = [(key, self._store(key, found)) for key, found in keyed]
            yield from stored

    def _numbers(self, keys: list[str]) -> dict[str, int]:
        known = "SELECT key, id FROM outlines WHERE key IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(known, (json.dumps(keys),)))

    def _store(self, key: str, found: Outline) -> int:
        added = self._db.execute(
            "INSERT OR IGNORE INTO outlines (key, sound) VALUES (?, ?)", (key, found.sound)
        )
        if not added.rowcount:  # Another process was parsing it too.
            return self._numbers([key])[key]
        number = added.lastrowid
        assert number
        self._db.executemany(
            "INSERT OR IGNORE INTO symbols VALUES (?, ?, ?, ?, ?)",
            [(leaf_of(s.name), number, s.name, s.kind, s.line) for s in found.symbols],
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO imports VALUES (?, ?, ?)",
            [(name, number, origin) for name, origin in found.imports],
        )
        return number


def letters_of(text: str) -> str:
    """What every spelling of a qualifier shares: `task_queue`, `TaskQueue`, `task-queue`."""
    return text.casefold().replace("_", "").replace("-", "")


def leaf_of(name: str) -> str:
    return name.rpartition(".")[2]
