"""What a hall holds, at a glance."""

import time
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ivar_memory.index import reports
from ivar_memory.index.database import Index, healing, open_index
from ivar_memory.install import clients
from ivar_memory.install.wiring import is_wired
from ivar_memory.providers import PROVIDERS
from ivar_memory.repo.hall import Hall
from ivar_memory.upkeep.status import Status, status


class Totals(NamedTuple):
    """The overview's counts: distinct cited `files` and `symbols`, and all their `mentions`."""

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
        return Totals(counted, *reports.citation_counts(index.db))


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
    """The pages whose files changed last."""
    rows = reports.newest_pages(index.db, kind, limit)
    times = changed_at(index, [path for path, _, _ in rows])
    return [RecentPage(path, kind, title, times[path]) for path, kind, title in rows]


@healing
def changed_at(index: Index, paths: Iterable[str]) -> dict[str, float]:
    """When each page's file was last written on this machine, in seconds."""
    times = {path: reports.modified_at(index.db, path) for path in paths}
    return {path: time.time() if at is None else at for path, at in times.items()}
