"""Each agent's standing context, and how full its budgets are."""

from typing import NamedTuple

from ivar_memory.base.user import User
from ivar_memory.context.standing.blocks import MEMORY, PIN, SLOT
from ivar_memory.context.standing.compose import compose, text_of
from ivar_memory.context.standing.entries import Audience, Entry, EntryStore
from ivar_memory.context.standing.pin_content import MAX_PINS_BYTES
from ivar_memory.install import clients
from ivar_memory.launch.bundles.bundle import Bundle
from ivar_memory.launch.bundles.library import all_bundles
from ivar_memory.providers import PROVIDERS, WITH_MEMORY_FOLDER
from ivar_memory.repo.hall import Hall
from ivar_memory.sessions.native.memory_files import list_files, mirrors_of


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
