"""The few pages that are worth scoring in full. Hooks import this module."""

from __future__ import annotations

import sqlite3

from ivar_memory.search.indexing.schema import COLUMNS
from ivar_memory.search.ranking.matching import Term, any_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

CANDIDATES = 30
COLUMN_WEIGHTS = {"title": 4.0, "tags": 3.0, "headings": 1.0, "fields": 2.0, "body": 1.0}

_BY_CLUE = 20
_PLENTY = 4 * CANDIDATES
_NEGLIGIBLE = 0.4  # Of the query's weight.
_BM25 = f"bm25(words, {', '.join(str(COLUMN_WEIGHTS[column]) for column in COLUMNS)})"


def candidates(
    db: sqlite3.Connection,
    terms: list[Term],
    clued: Collection[int],
    where: str,
    values: Sequence[object],
) -> list[tuple[int, str, int]]:
    """The id, path and length of FTS5's best, of the best of `clued`, and of their successors."""
    pages: list[int] = []
    if telling := _telling(terms):
        among = f"SELECT rowid FROM words WHERE words MATCH '{any_of(telling)}'"
        pages = _best(db, terms, among, CANDIDATES, where, values)
    if len(pages) < CANDIDATES:
        pages = _best(db, terms, "", CANDIDATES, where, values)
    if clued:
        among = ",".join(map(str, clued))
        best = _best(db, terms, among, _BY_CLUE, where, values) if len(clued) > _BY_CLUE else []
        if len(best) < _BY_CLUE:
            query = f"SELECT id FROM pages WHERE id IN ({among}) AND ({where}) ORDER BY path"
            best += [page for (page,) in db.execute(f"{query} LIMIT {_BY_CLUE}", values)]
        pages += best
    return db.execute(
        f"""WITH RECURSIVE line(id) AS (
            SELECT id FROM pages WHERE id IN ({",".join(map(str, pages))})
            UNION SELECT successor FROM successors JOIN line ON page = id
        )
        SELECT id, path, length FROM line CROSS JOIN pages USING (id) WHERE {where}""",
        values,
    ).fetchall()


def _telling(terms: list[Term]) -> list[Term]:
    """The rarer terms, when a page with none of them is not worth the time to rank it."""
    spare = _NEGLIGIBLE * sum(term.weight for term in terms)
    kept = sorted(terms, key=lambda term: term.pages)
    while kept and kept[-1].pages > _PLENTY and (spare := spare - kept[-1].weight) > 0:
        kept.pop()
    worthwhile = len(kept) < len(terms) and sum(term.pages for term in kept) >= CANDIDATES
    return kept if worthwhile else []


def _best(
    db: sqlite3.Connection,
    terms: list[Term],
    among: str,
    limit: int,
    where: str,
    values: Sequence[object],
) -> list[int]:
    """Ties go by path, so that the order in which pages were indexed never shows."""
    if not terms:
        return []
    rows = db.execute(
        f"""SELECT id FROM words CROSS JOIN pages ON id = words.rowid
        WHERE words MATCH ? {f"AND +words.rowid IN ({among})" if among else ""} AND ({where})
        ORDER BY {_BM25}, path LIMIT {limit}""",
        (any_of(terms), *values),
    )
    return [page for (page,) in rows]
