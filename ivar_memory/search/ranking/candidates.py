"""The few pages that are worth scoring in full. Hooks import this module."""

from __future__ import annotations

import sqlite3
from functools import partial

from ivar_memory.index.schema import COLUMNS, LISTED, listed
from ivar_memory.search.ranking.matching import Term, any_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

CANDIDATES = 30
COLUMN_WEIGHTS = {"title": 4.0, "tags": 3.0, "headings": 1.0, "fields": 2.0, "body": 1.0}

_BY_CLUE = 20
_PLENTY = 4 * CANDIDATES
_NEGLIGIBLE = 0.4  # Of the query's weight.
_HAVING = "SELECT rowid FROM words WHERE words MATCH ?"
_BM25 = f"bm25(words, {', '.join(str(COLUMN_WEIGHTS[column]) for column in COLUMNS)})"


def candidates(
    db: sqlite3.Connection,
    terms: list[Term],
    clued: Collection[int],
    where: str,
    values: Sequence[object],
) -> list[tuple[int, str, int]]:
    """The id, path and length of FTS5's best, of the best of `clued`, and of their successors."""
    best = partial(_best, db, terms, where, values)
    pages: list[int] = []
    if telling := _telling(terms):
        pages = best(CANDIDATES, _HAVING, any_of(telling))
    if len(pages) < CANDIDATES:
        pages = best(CANDIDATES)
    if clued:
        more = best(_BY_CLUE, LISTED, listed(clued)) if len(clued) > _BY_CLUE else []
        if len(more) < _BY_CLUE:
            query = f"""SELECT id FROM pages WHERE id IN ({LISTED}) AND ({where})
                ORDER BY path LIMIT {_BY_CLUE}"""
            more += [page for (page,) in db.execute(query, (listed(clued), *values))]
        pages += more
    return with_successors(db, pages, where, values)


def with_successors(
    db: sqlite3.Connection, pages: Collection[int], where: str, values: Sequence[object]
) -> list[tuple[int, str, int]]:
    """The id, path and length of the pages and of all that supersede them, if they fit `where`."""
    return db.execute(
        f"""WITH RECURSIVE line(id) AS (
            {LISTED} UNION SELECT successor FROM successors JOIN line ON page = id
        )
        SELECT id, path, length FROM line CROSS JOIN pages USING (id) WHERE {where}""",
        (listed(pages), *values),
    ).fetchall()


def _best(
    db: sqlite3.Connection,
    terms: list[Term],
    where: str,
    values: Sequence[object],
    limit: int,
    among: str = "",
    *given: str,
) -> list[int]:
    """Ties go by path, so that the order in which pages were indexed never shows."""
    if not terms:
        return []
    # With its LIMIT the subquery keeps its order, so only the pages that are taken are looked up.
    rows = db.execute(
        f"""SELECT score, path, id FROM (
            SELECT rowid AS id, {_BM25} AS score FROM words
            WHERE words MATCH ? {among and f"AND +rowid IN ({among})"} ORDER BY score LIMIT -1
        ) CROSS JOIN pages USING (id) WHERE {where}""",
        (any_of(terms), *given, *values),
    )
    found: list[tuple[float, str, int]] = []
    for row in rows:
        if len(found) >= limit and row[0] > found[-1][0]:
            break
        found.append(row)
    return [page for _, _, page in sorted(found)[:limit]]


def _telling(terms: list[Term]) -> list[Term]:
    """The rarer terms, when a page with none of them is not worth the time to rank it."""
    spare = _NEGLIGIBLE * sum(term.weight for term in terms)
    kept = sorted(terms, key=lambda term: term.pages)
    while kept and kept[-1].pages > _PLENTY and (spare := spare - kept[-1].weight) > 0:
        kept.pop()
    worthwhile = len(kept) < len(terms) and sum(term.pages for term in kept) >= CANDIDATES
    return kept if worthwhile else []
