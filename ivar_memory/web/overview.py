"""What a hall holds at a glance, and each agent's standing context."""

import time
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ivar_memory.base.user import User
from ivar_memory.context.standing.blocks import MEMORY, PIN, SLOT
from ivar_memory.context.standing.compose import compose, text_of
from ivar_memory.context.standing.entries import Audience, Entry, EntryStore
from ivar_memory.context.standing.pin_content import MAX_PINS_BYTES
from ivar_memory.index import reports
from ivar_memory.index.database import Index, healing, open_index
from ivar_memory.install import clients
from ivar_memory.install.wiring import is_wired
from ivar_memory.launch.bundles.bundle import Bundle
from ivar_memory.launch.bundles.library import all_bundles
from ivar_memory.providers import PROVIDERS, WITH_MEMORY_FOLDER
from ivar_memory.repo.hall import Hall
from ivar_memory.sessions.native.memory_files import list_files, mirrors_of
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


class Budget(NamedTuple):
    label: str
    used: int
    size: int


class Agent(NamedTuple):
    """An agent's standing context. An empty `name` stands for agents with none of their own."""

    name: str
    entries: list[Entry]
    budgets: list[Budget]
    bundle: Bundle | None
    native: list[str]
    text: str


def agents_of(hall: Hall, user: User) -> list[Agent]:
    bundles = {bundle.name: bundle for bundle in reversed(all_bundles(hall, user))}
    with EntryStore(hall, user) as entry_store:
        addressed = {entry.agent for entry in entry_store.entries("session = ''")}
        names = sorted({"", *addressed, *bundles, *clients.with_files(hall)})
        return [_agent(hall, entry_store, name, bundles.get(name)) for name in names]


def _agent(hall: Hall, entry_store: EntryStore, name: str, bundle: Bundle | None) -> Agent:
    entries = [e for e in entry_store.meant_for(Audience(name)) if e.kind in (MEMORY, PIN, SLOT)]
    blocks = compose(entry_store, Audience(name))

    def used(key: str) -> int:
        return sum(len(block.text) for block in blocks if block.key.startswith(key))

    budgets = [
        Budget("Memories", used(f"{MEMORY} "), hall.settings.memory_budget),
        Budget("Pins", used(f"{PIN}-"), MAX_PINS_BYTES),
    ]
    budgets += [
        Budget(f"Slot {slot.key}", used(f"{SLOT} {slot.key} "), slot.data["budget"])
        for slot in entries
        if slot.kind == SLOT
    ]
    native = _native(hall, entry_store.user, name)
    return Agent(name, entries, budgets, bundle, native, text_of(entry_store, blocks))


def _native(hall: Hall, user: User, agent: str) -> list[str]:
    """List the agent's memory files. One named after a client has only that client's."""
    if not agent or (agent in PROVIDERS and agent not in WITH_MEMORY_FOLDER):
        return []
    files = list_files(
        mirrors_of(hall, user, agent if agent in WITH_MEMORY_FOLDER else None, agent)
    )
    return [f"{file.provider}: {file.name}" for file in files]
