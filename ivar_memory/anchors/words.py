"""Which files of a tree spell a word. Each blob is read once, however many trees have it."""

import re
from weakref import WeakKeyDictionary

from ivar_memory.anchors.parsing.syntax import is_binary, normalize
from ivar_memory.anchors.trees import Tree
from ivar_memory.anchors.vocabulary import is_code
from ivar_memory.storage.sqlite import connect

MAX_BYTES = 2 << 20  # A larger file is data.

_MAX_KEPT_BYTES = 40 << 20  # Kept for those who then read the files.
_WORD = re.compile(r"[A-Za-z0-9_\x80-\U0010ffff]+")
_SEPARATORS = bytes(byte if _WORD.match(chr(byte)) else ord(" ") for byte in range(256))


class WordIndex:
    """An index in memory of the files that `is_code`. It ignores the case of ASCII letters."""

    def __init__(self) -> None:
        self._db = connect(":memory:")
        self._db.execute(
            """CREATE VIRTUAL TABLE blobs USING fts5(
                words, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars _"
            )"""
        )
        self._room = _MAX_KEPT_BYTES
        self._numbers: dict[str, int] = {}
        self._paths: WeakKeyDictionary[Tree, dict[int, list[str]]] = WeakKeyDictionary()

    def files_with(self, tree: Tree, text: str) -> list[str]:
        """The files that have every word of `text`, in the order of their paths."""
        query = " ".join(f'"{word}"' for word in _WORD.findall(text))
        if not query:
            return []
        if tree not in self._paths:
            self._paths[tree] = self._read(tree)
        paths = self._paths[tree]
        rows = self._db.execute("SELECT rowid FROM blobs WHERE blobs MATCH ?", (query,))
        return sorted(path for (number,) in rows for path in paths.get(number, ()))

    def _read(self, tree: Tree) -> dict[int, list[str]]:
        code = [path for path in tree.keys if is_code(path) and path not in tree.links]
        unread = {tree.keys[path]: path for path in code if tree.keys[path] not in self._numbers}
        self._db.execute("BEGIN")
        for path, data in tree.read_each(list(unread.values())):
            number = self._numbers[tree.keys[path]] = len(self._numbers)
            if data and len(data) <= MAX_BYTES and not is_binary(text := normalize(data)):
                if (room := self._room - len(data)) > 0:
                    tree.keep(path, data)
                    self._room = room
                words = b" ".join(set(text.translate(_SEPARATORS).split()))
                self._db.execute("INSERT INTO blobs (rowid, words) VALUES (?, ?)", (number, words))
        self._db.execute("COMMIT")
        paths: dict[int, list[str]] = {}
        for path in code:
            paths.setdefault(self._numbers[tree.keys[path]], []).append(path)
        return paths
