"""Telling an author what a page is tied to, since a mistyped citation is silently no anchor."""

import sqlite3
from typing import NamedTuple

from ivar_memory.anchors.citations import read_text
from ivar_memory.anchors.vocabulary import is_compound
from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.index.anchors import keep_bound, stored_anchors
from ivar_memory.index.database import open_index
from ivar_memory.pages.model import Page
from ivar_memory.repo.hall import Hall


class Anchored(NamedTuple):
    """`unanchored` holds the code spans that look like a name or a path, and name no one thing."""

    cites: list[str]
    unanchored: list[str]


def anchored(hall: Hall, page: Page) -> Anchored:
    """The page is saved by now, so a failure here only leaves both lists empty."""
    try:
        with open_index(hall, verify=False) as index:
            keep_bound(index)
            cites = [
                each.text for each in stored_anchors(index, page.place.path) if not each.broken
            ]
    except (OSError, EnvironmentFailure, sqlite3.Error):
        return Anchored([], [])
    spans = dict.fromkeys(span.text for span in page.spans if not span.is_link)
    return Anchored(cites, [text for text in spans if text not in cites and _looks_like_code(text)])


def _looks_like_code(text: str) -> bool:
    if not (citation := read_text(text)):
        return False
    if citation.name:
        return citation.marked or len(citation.name) > 1 or is_compound(citation.name[0])
    return " " not in text and "." in text
