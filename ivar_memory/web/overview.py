"""What a hall holds, at a glance."""

import time
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ivar_memory.index.database import Index, healing, open_index
from ivar_memory.index.schema import MARKDOWN_LINK, WIKI_LINK
from ivar_memory.install import clients
from ivar_memory.install.wiring import is_wired
from ivar_memory.providers import PROVIDERS
from ivar_memory.repo.hall import Hall
from ivar_memory.upkeep.status import Status, status


class Totals(NamedTuple):
    """Totals for the overview.

    `files` and `symbols` count distinct cited ones, and `mentions` counts citations.
    """

    status: Status
    files: int
    symbols: int
    mentions: int
    relations: int


class RecentPage(NamedTuple):
    path: str
    kind: str
    title: str
    changed_at: float


def totals(hall: Hall, now: datetime) -> Totals:
    counted = status(hall, now)
    with open_index(hall, verify=False) as index:
        cited = "count(DISTINCT path), count(DISTINCT path || '#' || symbol), count(*) FROM anchors"
        files, symbols, mentions = index.db.execute(f"SELECT {cited}").fetchone()
        links = "SELECT count(*) FROM links WHERE via NOT IN (?, ?)"
        (relations,) = index.db.execute(links, (WIKI_LINK, MARKDOWN_LINK)).fetchone()
    return Totals(counted, files, symbols, mentions, relations)


def wiring(hall: Hall) -> list[tuple[str, str]]:
    """Return each client's title, with "wired", "not wired" or "not in use"."""
    in_use = clients.with_files(hall)
    return [
        (
            clients.client(name).title,
            "wired" if is_wired(hall, name) else "not wired" if name in in_use else "not in use",
        )
        for name in PROVIDERS
    ]


@healing
def recent_pages(index: Index, kind: str | None = None, limit: int = 8) -> list[RecentPage]:
    """The pages whose files changed last. A stamp starts with that time, and a new one has none."""
    rows = index.db.execute(
        """SELECT path, kind, title FROM pages WHERE kind = coalesce(nullif(?, ''), kind)
        ORDER BY stamp IS NULL DESC, stamp DESC LIMIT ?""",
        (kind, limit),
    ).fetchall()
    times = changed_at(index, [path for path, _, _ in rows])
    return [RecentPage(path, kind, title, times[path]) for path, kind, title in rows]


@healing
def changed_at(index: Index, paths: Iterable[str]) -> dict[str, float]:
    """When each page's file was last written on this machine, in seconds."""
    times = {}
    for path in paths:
        row = index.db.execute("SELECT stamp FROM pages WHERE path = ?", (path,)).fetchone()
        times[path] = int(row[0].split()[0]) / 1e9 if row and row[0] else time.time()
    return times
