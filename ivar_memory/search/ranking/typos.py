"""Correcting query words that no page has and that are one edit from a word that some have."""

import sqlite3
from itertools import chain

from ivar_memory.index.schema import COLUMNS
from ivar_memory.index.terms import STOP_WORDS
from ivar_memory.search.ranking import matching
from ivar_memory.search.ranking.matching import Term

MAX_WORDS = 3
_LENGTHS = range(4, 25)
_LONG = 7
_SAMPLE = 100  # Pages that are read to see how a stem is spelled.
_ENDINGS = ("s", "ed", "ing")
_CORRECTION_WEIGHT = 0.5  # The word may have been right, so its correction weighs less.
_MIN_FIT = 0.7
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def correct(
    db: sqlite3.Connection, terms: list[Term], protected: set[Term], page_count: int
) -> None:
    """Correct mistyped terms in place, except `protected` ones. `typed` keeps the original."""
    if len(terms) > matching.MAX_TYPED:
        return
    suspects = [term for term in terms if _may_be_typo(term) and term not in protected]
    for term in suspects[:MAX_WORDS]:
        found = _nearest(db, term.text, [each for each in terms if each is not term])
        if found:
            term.typed = term.text
            term.pages, term.text, term.stem = found
            term.weight *= (
                _CORRECTION_WEIGHT
                * matching.rarity(term.pages, page_count)
                / matching.rarity(0, page_count)
            )


def _may_be_typo(term: Term) -> bool:
    word = term.text
    is_plain = word.isascii() and word.isalpha() and not term.is_compound
    return not term.pages and is_plain and len(word) in _LENGTHS and word not in STOP_WORDS


def _nearest(db: sqlite3.Connection, word: str, others: list[Term]) -> tuple[int, str, str] | None:
    """The pages, spelling and stem of the likeliest neighbour."""

    def starts_alike(other: str) -> bool:
        return other[0] == word[0] or sorted(other) == sorted(word)

    # People seldom miss a first letter, and short words that differ only in it abound.
    stem_of = matching.stems(
        db, (n for n in _neighbours(word) if len(word) >= _LONG or starts_alike(n))
    )
    db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.known USING fts5vocab(main, words, row)")
    # `stems` has left them in its table, so one statement tries them all.
    rows = db.execute(
        """SELECT hex(known.term) FROM (SELECT DISTINCT term FROM temp.stems) AS tried
        CROSS JOIN temp.known ON known.term = tried.term"""
    )
    known = {stem for (stem,) in rows}
    taken = {term.stem for term in others}
    spellings: dict[str, list[str]] = {}
    for neighbour, stem in stem_of.items():
        if stem in known and stem not in taken and neighbour not in STOP_WORDS:
            spellings.setdefault(stem, []).append(neighbour)
    found = []
    for stem, listed in spellings.items():
        fit = _fit(db, listed[0], others)
        if fit >= _MIN_FIT and (spelling := _spelling_in_pages(db, listed)):
            found.append(
                (fit, starts_alike(spelling), (matching.pages_with(db, spelling), spelling, stem))
            )
    return max(found)[2] if found else None


def _fit(db: sqlite3.Connection, word: str, others: list[Term]) -> float:
    """Return the largest share of the other terms' weight that one page with this word has.

    Most words that no page has are spelled correctly, and a similar word would be irrelevant.
    """
    known = [term for term in others if term.pages]
    if not known:
        return float(len(others) < MAX_WORDS)
    held: dict[int, float] = {}
    for term in known:
        both = f'"{word}" AND "{term.text}"'
        for (page,) in db.execute("SELECT rowid FROM words WHERE words MATCH ?", (both,)):
            held[page] = held.get(page, 0.0) + term.weight
    # An unknown word may be another slip, so it counts no more than a known one.
    most = max(term.weight for term in known)
    return max(held.values(), default=0.0) / sum(min(term.weight, most) for term in others)


def _neighbours(word: str) -> list[str]:
    """Swaps, deletions, insertions and substitutions, in that order."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return [
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1),
        *(head + tail[1:] for head, tail in cuts if tail),
        *(head + letter + tail for head, tail in cuts for letter in _LETTERS),
        *(head + letter + tail[1:] for head, tail in cuts if tail for letter in _LETTERS),
    ]


def _spelling_in_pages(db: sqlite3.Connection, spellings: list[str]) -> str | None:
    """Return a spelling of the stem that some page has, with or without its ending.

    Many non-words share a stem: "decisal" has that of "decision", and is one slip from "decimal".
    """
    rows = db.execute(
        f"""SELECT {", ".join(COLUMNS)} FROM words WHERE rowid IN (
            SELECT id FROM words CROSS JOIN pages ON id = words.rowid
            WHERE words MATCH ? ORDER BY path LIMIT {_SAMPLE})""",
        (f'"{spellings[0]}"',),
    )
    text = f" {' '.join(chain.from_iterable(rows))} "
    for ending in ("", *_ENDINGS):
        for each in sorted(spellings, key=len, reverse=True):
            if f" {each.removesuffix(ending)} " in text:
                return each
    return None
