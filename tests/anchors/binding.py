"""Binding citations in a real repository, as a page in `docs/memory/gotcha` would."""

import sqlite3
from contextlib import closing, contextmanager

from ivar_memory.anchors.binder import Binder
from ivar_memory.anchors.cache import SCHEMA
from ivar_memory.pages.places import place_of
from ivar_memory.pages.read import parse_page

PAGE = "docs/memory/gotcha/page.md"
POOL = """
    MAX_RETRIES = 3

    class Pool:
        idle_timeout = 30
        size = 4

        def acquire(self):
            return self.size
"""


@contextmanager
def binder_of(repo):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        for statement in SCHEMA:
            db.execute(statement)
        yield Binder.of_working_tree(repo.hall, db)


def bind_page(repo, markdown):
    """What each citation became: `state target`, by its text."""
    page = parse_page(place_of(PAGE, repo.hall.settings), markdown.encode())
    with binder_of(repo) as binder:
        bindings = binder.bind(PAGE, page.spans)
    return {b.span.text: f"{b.state} {b.target or ''}".strip() for b in bindings}


def bind(repo, *citations):
    return bind_page(repo, "\n\n".join(f"See `{text}`." for text in citations))


def bind_alone(repo, *citations):
    """Each citation on a page of its own, so that none helps another."""
    return {text: found for alone in citations for text, found in bind(repo, alone).items()}


def warnings(repo, **options):
    return [(issue["code"], issue["message"]) for issue in repo.json("lint", **options)["issues"]]
