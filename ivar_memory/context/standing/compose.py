"""The one function that composes standing context. Hooks import this module."""

from collections.abc import Callable, Iterable

from ivar_memory.context.standing import blocks
from ivar_memory.context.standing.blocks import MEMORY, PIN, SLOT, STATE, TODO, Block
from ivar_memory.context.standing.entries import Audience, Entry, EntryStore
from ivar_memory.repo.config import MEMORY_BUDGET


def compose(
    entry_store: EntryStore,
    audience: Audience,
    query: str = "",
    on_outside: Callable[[list[Entry]], None] | None = None,
) -> list[Block]:
    """Return the blocks for a hall, an agent and a session, each within its budget.

    Outside stores are asked only with a `query`. `on_outside` is called with the slots that have an
    outside store.
    """
    hall, entries = entry_store.hall, entry_store.meant_for(audience)
    parts = []
    if memories := [entry for entry in entries if entry.kind == MEMORY and not entry.slot]:
        parts.append(
            blocks.memory_block(memories, hall.settings.memory_budget if hall else MEMORY_BUDGET)
        )
    slots = [entry for entry in entries if entry.kind == SLOT]
    for slot in slots:
        place = (MEMORY, slot.key, slot.scope)
        if held := [entry for entry in entries if (entry.kind, entry.slot, entry.scope) == place]:
            parts.append(blocks.memory_block(held, slot.data["budget"], slot.key, slot.text))
            parts[-1].key = f"{SLOT} {slot.key} ({slot.scope})"
    if notes := [entry for entry in entries if entry.kind in (TODO, STATE)]:
        parts.append(blocks.notes_block(notes))
    if hall and (pins := [entry for entry in entries if entry.kind == PIN]):
        from ivar_memory.context.standing.pin_content import pin_blocks

        parts += pin_blocks(hall, pins)
    outside = [slot for slot in slots if slot.data["target"]]
    if outside and query.strip():
        from ivar_memory.context.slots.outside_stores import recalled_blocks

        parts += recalled_blocks(entry_store, outside, query)
    if outside and on_outside:
        on_outside(outside)
    return parts


def text_of(entry_store: EntryStore, parts: Iterable[Block]) -> str:
    """Return the blocks' text. Pinned files are redacted, as they may have gained a secret."""
    return "\n\n".join(
        _redacted(entry_store, each.text) if each.file else each.text for each in parts
    )


def _redacted(entry_store: EntryStore, text: str) -> str:
    from ivar_memory.base.secrets.redact import redact

    return redact(text, entry_store.secrets())
