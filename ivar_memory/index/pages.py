"""Putting one page into the index's tables, and taking it out."""

import json
import sqlite3
from typing import NamedTuple

from ivar_memory.index.schema import as_text
from ivar_memory.storage.sqlite import decoding_rows

_PAGE_TABLES = ("drift", "details", "tags", "sections", "links", "anchors", "mentions")


class Rows(NamedTuple):
    """What a page's bytes put in each table, as plain values that are quick to pass on."""

    path: str
    page: tuple[str, str, bool, str | None, int]
    details: tuple[str, str, int]
    spans: str
    sections: list[tuple[int, str, int, str]]
    tags: set[str]
    links: set[tuple[str, str]]
    words: list[str]


def add(db: sqlite3.Connection, rows: Rows, key: str, stamp: str | None) -> int | None:
    """Returns the page's id."""
    page = db.execute(
        "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (rows.path, stamp, key, *rows.page, "" if rows.spans == "[]" else None),
    ).lastrowid
    db.execute(
        "INSERT INTO details (page, place, relations, body_line, spans) VALUES (?, ?, ?, ?, ?)",
        (page, *rows.details, rows.spans),
    )
    sections = [(page, *section) for section in rows.sections]
    db.executemany("INSERT INTO sections VALUES (?, ?, ?, ?, ?)", sections)
    db.executemany("INSERT INTO tags VALUES (?, ?)", [(page, tag) for tag in rows.tags])
    db.executemany("INSERT INTO links VALUES (?, ?, ?)", [(page, *link) for link in rows.links])
    db.execute(
        "INSERT INTO words (rowid, title, tags, headings, fields, body) VALUES (?, ?, ?, ?, ?, ?)",
        (page, *rows.words),
    )
    return page


def replace(
    db: sqlite3.Connection, old: int, rows: Rows, key: str, stamp: str | None, *, has_returns: bool
) -> None:
    """An edit that leaves the citations as they were keeps the anchors, and so needs no git."""
    bound_to, old_spans = db.execute(
        "SELECT bound_to, spans FROM pages JOIN details ON page = id WHERE id = ?", (old,)
    ).fetchone()
    spans = json.loads(rows.spans)
    with decoding_rows():
        before = [(text, is_link) for text, _, is_link in json.loads(old_spans)]
    cited = [(text, is_link) for text, _, is_link in spans]
    lines = {text: line for text, line, _ in reversed(spans)}
    # A text that is both a link and a code span could have its anchor on either line.
    is_alike = bound_to and before == cited and len(lines) == len(set(cited))
    kept = {
        table: db.execute(f"SELECT * FROM {table} WHERE page = ?", (old,)).fetchall()
        for table in (("anchors", "mentions", "drift") if is_alike else ())
    }
    remove(db, old)
    new = add(db, rows, key, stamp)
    if not is_alike:
        return
    db.execute("UPDATE pages SET bound_to = ? WHERE id = ?", (bound_to, new))
    for table, kept_rows in kept.items():
        for _, *row in kept_rows:
            db.execute(f"INSERT INTO {table} VALUES (?{', ?' * len(row)})", (new, *row))
    db.executemany(
        "UPDATE anchors SET page_line = ? WHERE page = ? AND text = ?",
        [(line, new, as_text(text)) for text, line in lines.items()],
    )
    # A page with edits that are not committed has not drifted. Git may convert line ends.
    db.execute(
        """UPDATE drift SET drifted = 0, settled = 0,
        judged_in = CASE WHEN committed != ? AND NOT ? THEN judged_in END WHERE page = ?""",
        (key, has_returns, new),
    )


def remove(db: sqlite3.Connection, page: int) -> None:
    db.execute("DELETE FROM pages WHERE id = ?", (page,))
    db.execute("DELETE FROM words WHERE rowid = ?", (page,))
    for table in _PAGE_TABLES:
        db.execute(f"DELETE FROM {table} WHERE page = ?", (page,))


def remove_all(db: sqlite3.Connection) -> None:
    for table in ("pages", "words", "successors", *_PAGE_TABLES):
        db.execute(f"DELETE FROM {table}")
