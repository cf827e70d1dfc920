"""The index's copy of each page's anchors, and keeping it as fresh as its reader needs."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from ivar_memory.anchors.model import Anchor, anchors_in
from ivar_memory.db import Transaction, read_meta, storable, write_meta
from ivar_memory.errors import EnvironmentFailure
from ivar_memory.pages.model import Span
from ivar_memory.search.index import Index, healing
from ivar_memory.search.indexing.progress import with_progress
from ivar_memory.search.indexing.read_only import has_unbound
from ivar_memory.search.indexing.schema import MAX_CITED_BYTES
from ivar_memory.search.indexing.stamps import code_stamp, git_stamp

if TYPE_CHECKING:
    from ivar_memory.anchors.binder import Binder
    from ivar_memory.anchors.trees import Tree


def stored_anchors(index: Index, page_path: str) -> list[Anchor]:
    """A page's anchors as last bound, with the broken ones first."""
    rows = index.db.execute(
        """SELECT text, path, symbol, line, broken, page_line FROM anchors
        WHERE page = (SELECT id FROM pages WHERE path = ?) ORDER BY position""",
        (page_path,),
    )
    return [
        Anchor(text, os.fsdecode(path), symbol, line, bool(broken), page_line)
        for text, path, symbol, line, broken, page_line in rows
    ]


def freshen(index: Index, pages: Collection[int]) -> None:
    """Bind again if file times say that these pages' anchors may have changed. Else run no git."""
    listed = ",".join(map(str, pages))
    unbound = f"SELECT 1 FROM pages WHERE id IN ({listed}) AND bound_to IS NULL"
    if read_meta(index.db, "git") != git_stamp(index.hall):
        bind_all(index)
    elif _touched(index, listed) or index.db.execute(unbound).fetchone():
        bind(index, pages)


@healing
def keep_bound(index: Index) -> None:
    """Bind new pages, and all of them once git has moved. Else run no git."""
    if read_meta(index.db, "git") != git_stamp(index.hall):
        bind_all(index)
    elif has_unbound(index.db):
        bind(index, ())


def bind_all(index: Index) -> None:
    """Bind every page. While none cites anything, run no git."""
    if index.db.execute("SELECT 1 FROM pages WHERE bound_to IS NOT ''").fetchone():
        bind(index)
    else:
        with Transaction(index.db):
            write_meta(index.db, "git", git_stamp(index.hall))


def bind(index: Index, pages: Collection[int] | None = None) -> Binder | None:
    """Bind some pages, or all, to the working tree; in any case those that were never bound.

    Without a working git this warns, leaves the anchors as they were, and returns None.
    """
    from ivar_memory.anchors.binder import Binder
    from ivar_memory.search.anchoring.affected import mentions
    from ivar_memory.search.anchoring.undrifted import cited_files, settle

    hall, db = index.hall, index.db
    try:
        with Transaction(db):
            git_state, started = git_stamp(hall), time.time_ns()
            binder = Binder.of_working_tree(hall, db)
            _carry_over(index, binder)
            scope = "1" if pages is None else f"id IN ({','.join(map(str, pages))})"
            outdated = db.execute(
                f"""SELECT id, path, spans FROM pages JOIN details ON page = id
                WHERE bound_to IS NULL OR ({scope} AND bound_to NOT IN ('', ?))""",
                (binder.stamp,),
            ).fetchall()
            cited = {}
            for page, path, written in with_progress(outdated, len(outdated), "Finding anchors"):
                spans = [Span(*span) for span in json.loads(written)]
                bindings = binder.bind(path, spans)
                _store(index, page, anchors_in(bindings), binder.stamp)
                names = mentions(binder, path, spans)
                db.execute("REPLACE INTO mentions VALUES (?, ?)", (page, names))
                cited[path] = page, cited_files(bindings)
            _stamp_files(index, binder.stamp, started)
            if outdated:
                _copy_cited_files(index, binder.tree)
                settle(index, binder, cited)
            if pages is None and read_meta(db, "git") != git_state:
                write_meta(db, "git", git_state)
    except EnvironmentFailure as failure:
        index.warn(f"anchors may be out of date: {failure.message}")
        return None
    return binder


def _carry_over(index: Index, binder: Binder) -> None:
    """Count the pages that the code's last change cannot reach as bound to its new state."""
    from ivar_memory.search.anchoring.affected import advance
    from ivar_memory.search.anchoring.undrifted import stay_settled

    if change := advance(index.db, binder):
        written = stay_settled(index, change, binder.stamp)
        index.db.execute(
            """UPDATE pages SET bound_to = ?
            WHERE bound_to = ? AND id NOT IN (SELECT value FROM json_each(?))""",
            (binder.stamp, change.since, json.dumps(change.reached + written)),
        )


def _touched(index: Index, listed: str) -> bool:
    rows = index.db.execute(f"SELECT DISTINCT path, stamp FROM anchors WHERE page IN ({listed})")
    return any(code_stamp(index.hall, os.fsdecode(path)) != old for path, old in rows.fetchall())


def _store(index: Index, page: int, anchors: list[Anchor], code: str) -> None:
    index.db.execute("DELETE FROM anchors WHERE page = ?", (page,))
    index.db.executemany(
        "INSERT INTO anchors VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        [
            (page, position, text, storable(path), *rest)
            for position, (text, path, *rest) in enumerate(anchors)
        ],
    )
    index.db.execute("UPDATE pages SET bound_to = ? WHERE id = ?", (code, page))


def _copy_cited_files(index: Index, tree: Tree) -> None:
    import zlib

    db = index.db
    db.execute("DELETE FROM cited_code WHERE path NOT IN (SELECT path FROM anchors)")
    copied = dict(db.execute("SELECT path, key FROM cited_code"))
    cited = (path for (path,) in db.execute("SELECT DISTINCT path FROM anchors"))
    due = [path for path in cited if path in tree.keys and tree.keys[path] != copied.get(path)]
    for path, data in tree.read_each(due):
        kept = zlib.compress(data, 1) if data is not None and len(data) <= MAX_CITED_BYTES else b""
        db.execute("REPLACE INTO cited_code VALUES (?, ?, ?)", (path, tree.keys[path], kept))


def _stamp_files(index: Index, code: str, started: int) -> None:
    """Note the times of the files that anchors found in this state of the code point at."""
    current = "+page IN (SELECT id FROM pages WHERE bound_to = ?)"
    rows = index.db.execute(f"SELECT DISTINCT path, stamp FROM anchors WHERE {current}", (code,))
    for path, old in rows.fetchall():
        new = code_stamp(index.hall, os.fsdecode(path), started, time.time_ns())
        if new != old:
            index.db.execute(
                """UPDATE anchors SET stamp = ?
                WHERE path = ? AND (SELECT bound_to FROM pages WHERE id = page) = ?""",
                (new, path, code),
            )
