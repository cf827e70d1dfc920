"""A page on one line: its title, path and gist. Hooks import this module."""

import os
import sqlite3
from collections.abc import Iterable

from ivar_memory.base.files import blob_id, read_inside
from ivar_memory.context.frame import shortened
from ivar_memory.index.read import first_anchors, page_row, sections_of
from ivar_memory.index.stamps import code_stamp, git_stamp, stamp
from ivar_memory.repo.hall import Hall
from ivar_memory.storage.sqlite import read_meta

_MAX_TITLE, _MAX_GIST = 100, 200
_MAX_READ_BYTES = 1 << 20
_ADVICE_HEADINGS = ("fix", "solution", "decision", "guidance", "resolution", "workaround", "rule")


def card(hall: Hall, db: sqlite3.Connection, page: int) -> tuple[str, str] | None:
    """Return a page's path and its line, or None if its file differs from the indexed one."""
    path, indexed, key, kind, title = page_row(db, page)
    if not _is_as_indexed(hall, path, indexed, key):
        return None
    line = f'- {kind} "{shortened(title, _MAX_TITLE)}" ({path})'
    if text := gist(sections_of(db, page)):
        line += f": {text}"
    if broken := _broken_anchor(hall, db, page):
        line += f" [May be outdated: broken anchor `{shortened(broken, 60)}`]"
    return path, line


def gist(sections: Iterable[tuple[str, str]]) -> str:
    """Return the page's opening and, if a later section says what to do, that section's opening."""
    opening = ""
    for heading, text in sections:
        is_advice = any(word in _ADVICE_HEADINGS for word in heading.lower().split())
        if (is_advice or not opening) and (paragraph := _first_paragraph(text)):
            if opening:
                start = shortened(opening, _MAX_GIST * 2 // 5)
                return shortened(f"{start} {heading}: {paragraph}", _MAX_GIST)
            if is_advice:
                return shortened(paragraph, _MAX_GIST)
            opening = paragraph
    return shortened(opening, _MAX_GIST)


def _first_paragraph(markdown: str) -> str:
    before, *commented = markdown[:4000].split("<!--")
    visible = before + "".join(part.partition("-->")[2] for part in commented)
    parts: list[tuple[str, bool]] = []  # Each paragraph or fenced block, and whether it is prose.
    for number, chunk in enumerate(visible.split("```")):
        if number % 2:
            parts.append((chunk.partition("\n")[2].strip(), False))
        else:
            paragraphs = filter(None, map(str.strip, chunk.replace("**", "").split("\n\n")))
            parts += [(text, not text.startswith(("|", "!["))) for text in paragraphs]
    for at, (text, is_prose) in enumerate(parts):
        if is_prose:
            count = 2 if text.endswith(":") else 1  # A colon introduces the next part.
            return " ".join(text for text, _ in parts[at : at + count])
    return ""


def _is_as_indexed(hall: Hall, path: str, indexed: str | None, key: str) -> bool:
    try:
        if stamp(os.stat(hall.file(path))) == indexed:
            return True
    except OSError:
        return False
    return blob_id(read_inside(hall.root, hall.file(path), _MAX_READ_BYTES) or b"") == key


def _broken_anchor(hall: Hall, db: sqlite3.Connection, page: int) -> str | None:
    """Return an anchor that the index knows is broken, or whose file or name has gone since."""
    for text, stored, symbol, broken, indexed in first_anchors(db, page):
        path = os.fsdecode(stored)
        now = code_stamp(hall, path)
        if broken or (
            now == "absent" and indexed != "absent" and not _sparse_checkout_changed(hall, db)
        ):
            return text
        if symbol and now != indexed:
            source = read_inside(hall.root, hall.file(path), _MAX_READ_BYTES)
            if source is not None and not _may_define(path, source, symbol):
                return text
    return None


def _sparse_checkout_changed(hall: Hall, db: sqlite3.Connection) -> bool:
    """Return whether a sparse checkout may have been narrowed since the anchors were bound."""
    if not os.path.exists(os.path.join(hall.git_dir, "info", "sparse-checkout")):
        return False
    return read_meta(db, "git") != git_stamp(hall)


def _may_define(path: str, source: bytes, symbol: str) -> bool:
    if _may_contain_word(source, symbol.rpartition(".")[2].encode()):
        return True  # The usual case, which spares a hook the imports below.
    from ivar_memory.anchors.documents import may_hold
    from ivar_memory.anchors.kinds import kind_name

    # A slug is not spelled as its heading is.
    return kind_name(path) == "heading" and may_hold(source, symbol)


def _may_contain_word(source: bytes, name: bytes) -> bool:
    at = source.find(name)
    while at >= 0:
        around = source[max(at - 1, 0) : at] + source[at + len(name) : at + len(name) + 1]
        if not any(chr(byte).isalnum() or byte == ord("_") for byte in around):
            return True
        at = source.find(name, at + 1)
    return len(source) == _MAX_READ_BYTES or b"\0" in source
