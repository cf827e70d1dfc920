"""The index's copy of each page's anchors, and keeping it as fresh as its reader needs."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Collection
from functools import cache
from typing import TYPE_CHECKING

from ivar_memory.anchors.model import Anchor, anchors_in
from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.index.database import Index, healing
from ivar_memory.index.progress import with_progress
from ivar_memory.index.read import has_unbound
from ivar_memory.index.schema import LISTED, MAX_CITED_BYTES, listed
from ivar_memory.index.stamps import code_stamp, git_stamp
from ivar_memory.pages.model import Span
from ivar_memory.storage.sqlite import Transaction, decoding_rows, read_meta, storable, write_meta

if TYPE_CHECKING:
    from ivar_memory.anchors.binder import Binder
    from ivar_memory.anchors.trees import Tree

Stamps = Callable[[str], str | None]


def stored_anchors(index: Index, page_path: str) -> list[Anchor]:
    """A page's anchors as last bound, with the broken ones first."""
    rows = index.db.execute(
        """SELECT text, path, symbol, line, broken, page_line FROM anchors
        WHERE page = (SELECT id FROM pages WHERE path = ?) ORDER BY position""",
        (page_path,),
    )
    return [
        Anchor(text, path if type(path) is str else os.fsdecode(path), name, line, bool(broken), at)
        for text, path, name, line, broken, at in rows
    ]


def freshen(index: Index, pages: Collection[int]) -> None:
    """Bind again if file times say that these pages' anchors may have changed. Else run no git."""
    if read_meta(index.db, "git") != git_stamp(index.hall):
        bind_all(index)
    elif _may_be_outdated(index, pages):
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

    hall, db = index.hall, index.db
    try:
        with Transaction(db):
            git_state, started = git_stamp(hall), time.time_ns()
            binder = Binder.of_working_tree(hall, db)
            _carry_over(index, binder)
            # As it was when first asked for, or None if it may have changed since git listed it.
            stamp_of = cache(lambda path: code_stamp(hall, path, started, time.time_ns()))
            _restamp_files(index, binder.stamp, stamp_of)
            scope = "1" if pages is None else f"id IN ({','.join(map(str, pages))})"
            outdated = db.execute(
                f"""SELECT id, path, spans FROM pages JOIN details ON page = id
                WHERE bound_to IS NULL OR ({scope} AND bound_to NOT IN ('', ?))""",
                (binder.stamp,),
            ).fetchall()
            if outdated:
                _bind_each(index, binder, outdated, stamp_of)
            if pages is None and read_meta(db, "git") != git_state:
                write_meta(db, "git", git_state)
    except EnvironmentFailure as failure:
        index.warn(f"anchors may be out of date: {failure.message}")
        return None
    return binder


def _carry_over(index: Index, binder: Binder) -> None:
    """Count the pages that the code's last change cannot reach as bound to its new state."""
    from ivar_memory.index.affected import advance
    from ivar_memory.index.undrifted import stay_settled

    if change := advance(index.db, binder):
        written = stay_settled(index, change, binder.stamp)
        index.db.execute(
            f"UPDATE pages SET bound_to = ? WHERE bound_to = ? AND id NOT IN ({LISTED})",
            (binder.stamp, change.since, listed(change.reached + written)),
        )


def _may_be_outdated(index: Index, pages: Collection[int]) -> bool:
    """Whether one of the pages was never bound, or a file that it cites has other times."""
    rows = index.db.execute(
        f"""SELECT DISTINCT bound_to IS NULL, anchors.path, anchors.stamp
        FROM pages LEFT JOIN anchors ON page = id WHERE id IN ({LISTED})""",
        (listed(pages),),
    )
    return any(
        is_unbound or (path and code_stamp(index.hall, os.fsdecode(path)) != old)
        for is_unbound, path, old in rows.fetchall()
    )


def _bind_each(
    index: Index, binder: Binder, pages: list[tuple[int, str, str]], stamp_of: Stamps
) -> None:
    from ivar_memory.index.affected import mentions
    from ivar_memory.index.undrifted import cited_files, settle

    db, cited = index.db, {}
    ids = listed(page for page, _, _ in pages)
    db.execute(f"DELETE FROM anchors WHERE page IN ({LISTED})", (ids,))
    db.execute(f"UPDATE pages SET bound_to = ? WHERE id IN ({LISTED})", (binder.stamp, ids))
    for page, path, written in with_progress(pages, len(pages), "Finding anchors"):
        with decoding_rows():
            spans = list(map(Span._make, json.loads(written)))
        bindings = binder.bind(path, spans)
        anchors = [
            (page, position, text, storable(file), symbol, line, int(broken), at, stamp_of(file))
            for position, (text, file, symbol, line, broken, at) in enumerate(anchors_in(bindings))
        ]
        db.executemany("INSERT INTO anchors VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", anchors)
        db.execute("REPLACE INTO mentions VALUES (?, ?)", (page, mentions(binder, path, spans)))
        cited[path] = page, cited_files(bindings)
    _copy_cited_files(index, binder.tree)
    settle(index, binder, cited)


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


def _restamp_files(index: Index, code: str, stamp_of: Stamps) -> None:
    """Note the times of the files that anchors found in this state of the code point at."""
    current = "+page IN (SELECT id FROM pages WHERE bound_to = ?)"
    rows = index.db.execute(f"SELECT DISTINCT path, stamp FROM anchors WHERE {current}", (code,))
    for path, old in rows.fetchall():
        if (new := stamp_of(os.fsdecode(path))) != old:
            index.db.execute(
                """UPDATE anchors SET stamp = ?
                WHERE path = ? AND (SELECT bound_to FROM pages WHERE id = page) = ?""",
                (new, path, code),
            )
