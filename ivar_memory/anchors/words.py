"""Which files of a tree spell a word. A blob is read once, however many trees have it."""

import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from ivar_memory.anchors.parsing.syntax import is_binary, normalize
from ivar_memory.anchors.trees import Tree
from ivar_memory.anchors.vocabulary import is_code
from ivar_memory.storage.sqlite import connect

MAX_BYTES = 2 << 20  # A larger file is data.

_SEARCHES = 30  # Indexing a tree takes as long as searching through it so many times.
_MAX_KEPT_BYTES = 48 << 20
_WORD = re.compile(rb"[a-z0-9_\x80-\xff]+")
_FOLDED = bytes(
    byte if _WORD.match(bytes([byte])) else ord(" ") for byte in bytes(range(256)).lower()
)


class WordIndex:
    """Covers the files that `is_code`, and ignores the case of ASCII letters.

    A tree's first questions are answered by searching its text. After that it is indexed.
    """

    def __init__(self) -> None:
        self._db = connect(":memory:")
        self._db.execute(
            """CREATE VIRTUAL TABLE blobs USING fts5(
                words, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars _"
            )"""
        )
        self._indexed: dict[str, int] = {}
        self._keys: list[str] = []
        self._texts: dict[str, bytes] = {}  # Of blobs that are not indexed: words and spaces.
        self._kept_bytes = 0
        self._trees: WeakKeyDictionary[Tree, _Files] = WeakKeyDictionary()

    def files_with(self, tree: Tree, text: str) -> list[str]:
        """The files that have every word of `text`, in the order of their paths."""
        words = sorted(set(_folded(text.encode(errors="replace")).split()), key=len, reverse=True)
        if not words:
            return []
        files = self._trees[tree] = self._trees.get(tree) or _Files(tree)
        if (asked := b" ".join(words)) not in files.answers:
            keys = [*self._searched(tree, files, words), *self._looked_up(words)]
            files.answers[asked] = sorted({p for key in keys for p in files.paths.get(key, ())})
        return files.answers[asked]

    def _looked_up(self, words: list[bytes]) -> list[str]:
        query = " ".join(f'"{word.decode()}"' for word in words)
        rows = self._db.execute("SELECT rowid FROM blobs WHERE blobs MATCH ?", (query,))
        return [self._keys[number] for (number,) in rows]

    def _searched(self, tree: Tree, files: "_Files", words: list[bytes]) -> Iterator[str]:
        """The blobs that the index lacks and that have the words."""
        files.unindexed = [key for key in files.unindexed if key not in self._indexed]
        first, *others = (b" %b " % word for word in words)
        for key, text in self._texts_of(tree, files):
            if first in text and all(word in text for word in others):
                yield key
            if len(files.answers) >= _SEARCHES:
                self._index(key, text)

    def _texts_of(self, tree: Tree, files: "_Files") -> Iterator[tuple[str, bytes]]:
        unread = [files.paths[key][0] for key in files.unindexed if key not in self._texts]
        yield from [(key, self._texts[key]) for key in files.unindexed if key in self._texts]
        for path, data in tree.read_each(unread):
            source = normalize(data) if data and len(data) <= MAX_BYTES else b""
            text = b" %b " % _folded(b"" if is_binary(source) else source)
            self._texts[tree.keys[path]] = text
            self._kept_bytes += len(text)
            yield tree.keys[path], text
            while self._kept_bytes > _MAX_KEPT_BYTES:
                self._make_room(files)

    def _make_room(self, files: "_Files") -> None:
        """Forget the oldest text, or index it if the present tree has it."""
        key = next(iter(self._texts))
        if key in files.paths:
            self._index(key, self._texts[key])
        self._kept_bytes -= len(self._texts.pop(key, b""))

    def _index(self, key: str, text: bytes) -> None:
        if key not in self._indexed:
            if not self._db.in_transaction:  # It is never ended: each commit would write a segment.
                self._db.execute("BEGIN")
            self._indexed[key] = number = len(self._keys)
            self._keys.append(key)
            words = b" ".join(set(text.split()))
            self._db.execute("INSERT INTO blobs (rowid, words) VALUES (?, ?)", (number, words))
            self._kept_bytes -= len(self._texts.pop(key, b""))


class _Files:
    """A tree's code by blob, and the questions that have been answered about it."""

    def __init__(self, tree: Tree) -> None:
        self.paths: dict[str, list[str]] = {}
        for path, key in tree.keys.items():
            if is_code(path) and path not in tree.links:
                self.paths.setdefault(key, []).append(path)
        self.unindexed = list(self.paths)
        self.answers: dict[bytes, list[str]] = {}


def _folded(text: bytes) -> bytes:
    return text.translate(_FOLDED)
