"""Asking a repository's index, in this process."""

from ivar_memory.index.database import open_index
from ivar_memory.search.query import Filters, search
from tests.repos import NOW

POOL = """
MAX_RETRIES = 3

class Pool:
    def acquire(self):
        return 1

    def release(self):
        return 2

class PoolStats:
    pass
"""


def hits(repo, text, limit=10, explain=False, **filters):
    with open_index(repo.hall, verify=False) as index:
        return search(index, text, NOW, Filters(**filters), limit, explain).hits


def slugs(pages):
    return [page.path.rpartition("/")[2].removesuffix(".md") for page in pages]


def found(repo, text, **options):
    return slugs(hits(repo, text, **options))
