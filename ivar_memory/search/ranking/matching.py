"""Splitting a query into terms, and finding where pages have them. Hooks import this."""

import math
import sqlite3
from collections.abc import Iterable
from itertools import pairwise

from ivar_memory.index.schema import LISTED, TOKENIZER, listed
from ivar_memory.index.terms import STOP_WORDS, words

MAX_CHARACTERS = 16_000  # Read from a pasted log, half from each end.
MAX_TERMS = 32  # The rarest of them are searched for.
MAX_TYPED = 16  # A query with more terms was pasted, so its spelling is not corrected.

# A compound's parts share a weight between them, and the whole has one of its own.
_PARTS_WEIGHT = 1.8
_WHOLE_WEIGHT = 0.8


class Term:
    """One stem of a query.

    `places` are its offsets among the query's terms, `pages` counts the pages that have it, and
    `weight` grows with its rarity. `typed` is what was written, if `text` corrects it.
    """

    __slots__ = ("is_compound", "pages", "places", "stem", "text", "typed", "weight")

    def __init__(self, text: str, stem: str) -> None:
        self.text = text
        self.stem = stem
        self.places: list[int] = []
        self.pages = 0
        self.weight = 0.0
        self.is_compound = False
        self.typed: str | None = None


def query_terms(db: sqlite3.Connection, text: str, page_count: int) -> list[Term]:
    """The terms of a query in its order, those that no page has included.

    Stop words count only inside a compound, or when the query holds nothing else. Two words
    that pages only ever write as one, such as "time out", are taken as that one.
    """
    asked = _shares(text)
    joins = _joins(db, asked)
    stem_of = stems(db, [*(word for _, word, _ in asked), *joins.values()])
    for at, joined in joins.items():
        (_, first, share), (_, second, _) = asked[at : at + 2]
        is_other = share and stem_of[joined] != stem_of[first]  # As "pool s" is not.
        if is_other and pages_with(db, joined) and not pages_with(db, f"{first} {second}"):
            asked[at : at + 2] = (at, joined, 1.0), (at + 1, second, 0.0)
    asked = [each for each in asked if each[2]] or [(at, word, 1.0) for at, word, _ in asked]
    found: dict[str, Term] = {}
    for place, word, share in asked:
        term = found.setdefault(stem_of[word], Term(word, stem_of[word]))
        term.places.append(place)
        term.weight = max(term.weight, share)
        term.is_compound = share == _WHOLE_WEIGHT
    for term in found.values():
        term.pages = pages_with(db, term.text)
        term.weight *= rarity(term.pages, page_count)
    kept = sorted(found.values(), key=lambda term: (not term.pages, -term.weight))[:MAX_TERMS]
    return sorted(kept, key=lambda term: term.places[0])


def stems(db: sqlite3.Connection, terms: Iterable[str]) -> dict[str, str]:
    """What the index's tokenizer makes of each term. Works on a read-only connection."""
    distinct = list(dict.fromkeys(terms))
    db.execute(
        f'CREATE VIRTUAL TABLE IF NOT EXISTS temp.asked USING fts5(text, tokenize = "{TOKENIZER}")'
    )
    db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.stems USING fts5vocab(asked, instance)")
    db.execute("REPLACE INTO temp.asked (rowid, text) VALUES (1, ?)", (" ".join(distinct),))
    # The stemmer works on bytes and can cut a letter in two, so stems travel as hexadecimal.
    return {distinct[at]: stem for at, stem in db.execute("SELECT offset, hex(term) FROM stems")}


def pages_with(db: sqlite3.Connection, term: str) -> int:
    """Return how many pages have a term."""
    row = db.execute("SELECT count(*) FROM words WHERE words MATCH ?", (f'"{term}"',)).fetchone()
    return int(row[0])


def pages_having(db: sqlite3.Connection, term: str, columns: str = "") -> set[int]:
    """The pages that have a term, in any column or in those named."""
    query = f'{{{columns}}}: "{term}"' if columns else f'"{term}"'
    return {page for (page,) in db.execute("SELECT rowid FROM words WHERE words MATCH ?", (query,))}


def rarity(pages: int, page_count: int) -> float:
    """BM25's inverse document frequency. FTS5's own is nil once half the pages have a term."""
    return math.log(1 + (page_count - pages + 0.5) / (pages + 0.5))


def any_of(terms: Iterable[Term]) -> str:
    """An FTS5 expression. Terms hold no quotes, so nothing in a query is ever syntax."""
    return " OR ".join(f'"{term.text}"' for term in terms)


def offsets_of_all(
    db: sqlite3.Connection, terms: list[Term], pages: Iterable[int]
) -> dict[int, dict[Term, dict[str, list[int]]]]:
    """Return the offsets of several terms: by page, then by term, then by column."""
    asked = ", ".join(f"({number}, CAST(? AS TEXT))" for number in range(len(terms)))
    query = f"""SELECT doc, column1, col, offset FROM (VALUES {asked})
        CROSS JOIN occurrences ON term = column2 WHERE +doc IN ({LISTED})"""
    values = (*(bytes.fromhex(term.stem) for term in terms), listed(pages))
    found: dict[int, dict[Term, dict[str, list[int]]]] = {}
    for page, number, column, at in db.execute(query, values) if terms else ():
        found.setdefault(page, {}).setdefault(terms[number], {}).setdefault(column, []).append(at)
    return found


def clipped(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    return f"{text[: MAX_CHARACTERS // 2 - 1]} {text[-MAX_CHARACTERS // 2 :]}"


def _joins(db: sqlite3.Connection, asked: list[tuple[int, str, float]]) -> dict[int, str]:
    """Return each pair of plain words joined into one, by offset, if any page has such a word."""
    pairs = pairwise(asked if len(asked) <= MAX_TYPED else ())
    joins = {
        at: joined
        for (at, first, share), (_, second, other) in pairs
        if share == 1 and other in (0, 1) and len(second) > 1
        if (joined := first + second).isalpha() and joined.isascii()
    }
    either = " OR ".join(f'"{word}"' for word in joins.values())
    query = "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1"
    return joins if joins and db.execute(query, (either,)).fetchone() else {}


def _shares(text: str) -> list[tuple[int, str, float]]:
    """Each term with its offset, and its share of a word's weight: none for a stop word."""
    shares: list[tuple[str, float]] = []
    for parts, whole in (word for chunk in clipped(text).split() for word in words(chunk)):
        if whole:
            shares += [(part, _PARTS_WEIGHT / (len(parts) + 1)) for part in parts]
            shares.append((whole, _WHOLE_WEIGHT))
        else:
            shares.append((parts[0], float(parts[0] not in STOP_WORDS)))
    return [(place, *share) for place, share in enumerate(shares)]
