"""A file's next content, kept in memory until every file's edit is known to be safe."""

import os
from collections.abc import Iterable
from contextlib import suppress

from ivar_memory.base.files import is_inside, write_atomic
from ivar_memory.base.text import byte_order_mark
from ivar_memory.install.formats.text_edits import Unsafe
from ivar_memory.repo.hall import Hall

MAX_BYTES = 1 << 20


class PendingEdit:
    """A file's text `before` an edit and its new `text`.

    Either is None where the file does not exist. `path` has its symlinks resolved.
    """

    def __init__(self, hall: Hall, path: str) -> None:
        self.file = os.path.realpath(hall.file(path))
        self.path = hall.relative(self.file) or path
        if not is_inside(hall.root, self.file) or ".git" in self.path.lower().split("/"):
            raise Unsafe("leads out of the working tree, through a link")
        self._linked = self.path != path
        self._root = hall.root
        data = _read(self.file)
        self._mark, codec = byte_order_mark(data or b"")
        self.is_utf8 = codec == "utf-8"
        self._codec = codec, "surrogateescape" if self.is_utf8 else "surrogatepass"
        try:
            body = None if data is None else data.removeprefix(self._mark)
            self.before = self.text = None if body is None else body.decode(*self._codec)
        except UnicodeDecodeError:
            raise Unsafe("is not valid UTF-16") from None
        if "\0" in (self.text or ""):
            raise Unsafe("is not text in UTF-8")

    def put(self, text: str | None) -> None:
        if text is not None:
            write_atomic(self.file, self._mark + text.encode(*self._codec), replace=True)
            return
        os.unlink(self.file)
        folder = os.path.dirname(self.file)
        with suppress(OSError):
            while folder != self._root and not self._linked:
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def write_all(edits: Iterable[PendingEdit]) -> list[str]:
    """Write the files that changed and return their paths. If one fails, restore all."""
    written: list[PendingEdit] = []
    try:
        for edit in edits:
            if edit.text != edit.before:
                edit.put(edit.text)
                written.append(edit)
    except BaseException:
        for edit in written:
            with suppress(OSError):
                edit.put(edit.before)
        raise
    return [edit.path for edit in written]


def _read(file: str) -> bytes | None:
    if not os.path.lexists(file):
        folder = os.path.dirname(file)
        while not os.path.lexists(folder):
            folder = os.path.dirname(folder)
        if not os.path.isdir(folder):
            raise Unsafe(f"cannot be made, since {os.path.basename(folder)} is not a folder")
        return None
    if not os.path.isfile(file):
        raise Unsafe("is not a file")
    try:
        with open(file, "rb") as opened:
            data = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise Unsafe(f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise Unsafe("is larger than 1 MiB")
    return data
