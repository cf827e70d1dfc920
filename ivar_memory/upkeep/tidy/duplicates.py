"""Pages that say nearly the same, found in time that grows with the pages, not with their pairs."""

import heapq
import sqlite3
import zlib
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from ivar_memory.index import reports
from ivar_memory.index.read import sections_of

MIN_SIMILARITY = 0.5  # The share of their word pairs that two pages have in common.
_SKETCH_SIZE = 8
_MAX_BUCKET = 20  # A pair of words in more sketches than this is boilerplate, or joins many copies.
_MIN_WORD_PAIRS = 5


class DuplicatePair(NamedTuple):
    pages: list[str]
    similarity: float


def near_duplicates(db: sqlite3.Connection, now: float) -> list[DuplicatePair]:
    """Return the pairs of pages that say nearly the same.

    Only pages that share two of their smallest hashes are compared, as similar pages nearly always
    do.
    """
    paths = reports.lasting_paths(db, now)
    buckets = defaultdict(list)
    for page in paths:
        if len(pairs := _word_pairs(db, page)) >= _MIN_WORD_PAIRS:
            for least in heapq.nsmallest(_SKETCH_SIZE, pairs):
                buckets[least].append(page)
    shared: dict[tuple[int, int], int] = defaultdict(int)
    for pages in buckets.values():
        everyone = ((a, b) for at, a in enumerate(pages) for b in pages[at + 1 :])
        for pair in pairwise(pages) if len(pages) > _MAX_BUCKET else everyone:
            shared[pair] += 1
    found = []
    for first, second in (pair for pair, count in shared.items() if count > 1):
        one, other = _word_pairs(db, first), _word_pairs(db, second)
        if (similarity := len(one & other) / len(one | other)) >= MIN_SIMILARITY:
            found.append(DuplicatePair(sorted((paths[first], paths[second])), round(similarity, 2)))
    return sorted(found, key=lambda pair: (-pair.similarity, pair.pages))


def _word_pairs(db: sqlite3.Connection, page: int) -> set[int]:
    """Return the hashes of a page's word pairs, without headings, which come from templates."""
    texts = sections_of(db, page)
    words = [
        word.strip(b".,;:!?()`*") for _, text in texts for word in text.lower().encode().split()
    ]
    return {zlib.crc32(second, zlib.crc32(first)) for first, second in pairwise(words)}
