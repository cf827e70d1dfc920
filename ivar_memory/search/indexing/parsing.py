"""A page as the index takes it: parsed, and split into terms. This is most of indexing's time."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from ivar_memory.pages.model import Page
from ivar_memory.pages.place import Place
from ivar_memory.pages.read import parse_page
from ivar_memory.search.indexing.comments import without_comments
from ivar_memory.search.ranking.terms import terms

_BATCH = 1000
_MANY = 2000  # With fewer pages, starting other processes gains nothing.

Label = TypeVar("Label")


class Digest(NamedTuple):
    """`page` has lost its text to `sections`: their start in terms, heading, line and text."""

    page: Page
    sections: list[tuple[int, str, int, str]]
    columns: list[str]
    length: int


def digest(place: Place, data: bytes) -> Digest:
    page = parse_page(place, data)
    if place.kind == "session":  # It tells of the past, so it cites and supersedes nothing.
        page = page._replace(spans=(), wiki_links=(), relations=())
    body: list[str] = []
    sections = []
    for heading, line, text in page.sections:
        text = without_comments(text)
        sections.append((len(body), heading, line, text))
        body += terms(heading) + terms(text)
    heads = (
        page.title,
        " ".join((*page.tags, place.slug.replace("-", " "))),
        " ".join(section.heading for section in page.sections),
        " ".join(page.fields.values()),
    )
    columns = [*(" ".join(terms(head)) for head in heads), " ".join(body)]
    return Digest(page._replace(body="", sections=(), fields={}), sections, columns, len(body))


def digest_all(
    pages: Iterable[tuple[Label, Place, bytes]], count: int
) -> Iterator[tuple[Label, Digest]]:
    """Each page's digest, in order, beside its label. `count` is about how many there are."""
    if count < _MANY:
        return ((label, digest(place, data)) for label, place, data in pages)
    from ivar_memory.workers import ask_worker, in_parallel

    def elsewhere(batch: list[tuple[Label, Place, bytes]]) -> Iterator[tuple[Label, Digest]]:
        calls = [(place, data) for _, place, data in batch]
        found = ask_worker(digest, calls, seconds=0) or []
        found += itertools.starmap(digest, calls[len(found) :])
        return zip((label for label, _, _ in batch), found, strict=True)

    return itertools.chain.from_iterable(in_parallel(elsewhere, pages, _BATCH))
