"""Pinning a file, a symbol or some text."""

import os
from datetime import datetime

from ivar_memory.base.errors import BadInput
from ivar_memory.context.standing.blocks import PIN
from ivar_memory.context.standing.entries import HALL, Entry, Shelves
from ivar_memory.context.standing.memories import (
    Saved,
    checked_name,
    checked_text,
    forget,
    listed,
    refuse_secret,
    save,
)
from ivar_memory.context.standing.pinned import MAX_PIN_BYTES, Unreadable, read_pinned
from ivar_memory.storage.events import moment


def pin_text(shelves: Shelves, text: str, agent: str | None, now: datetime) -> Saved:
    text = checked_text(shelves, text, MAX_PIN_BYTES)
    if len(text.encode()) > MAX_PIN_BYTES:
        raise BadInput("usage.invalid", "the text is over 16 KiB", "Write it as a page.")
    return _save(shelves, f"text {text}", text, {"path": None, "symbol": None}, agent, now)


def pin_file(
    shelves: Shelves, target: str, folder: str, agent: str | None, now: datetime
) -> tuple[Saved, str | None]:
    """Pin `path` or `path#symbol`, and say why it cannot be shown just now, if that is so."""
    assert shelves.hall
    path, symbol = _located(shelves, checked_text(shelves, target, 1000), folder)
    name = f"{path}#{symbol}" if symbol else path
    try:
        refuse_secret(shelves, read_pinned(shelves.hall, path, symbol), name)
        problem = None
    except Unreadable as unreadable:
        problem = f"{name} {unreadable}"
    saved = _save(shelves, f"file {name}", name, {"path": path, "symbol": symbol}, agent, now)
    return saved, problem


def unpin(shelves: Shelves, name: str, folder: str, now: datetime) -> Entry:
    """Remove a pin by its id, or by a path that only one pin has."""
    place = _located(shelves, name, folder)
    same = [pin for pin in listed(shelves, PIN) if (pin.data["path"], pin.data["symbol"]) == place]
    if same[1:]:
        ids = ", ".join(f"{pin.id} ({pin.agent or 'all agents'})" for pin in same)
        raise BadInput("pin.ambiguous", f"{name} is pinned {len(same)} times", f"Name one: {ids}")
    return forget(shelves, PIN, same[0].id if same else name, None, now)


def _located(shelves: Shelves, target: str, folder: str) -> tuple[str, str | None]:
    """Relative to the hall where it lies inside, so that each worktree shows its own copy."""
    assert shelves.hall
    written, mark, symbol = target.rpartition("#")
    if not mark or os.path.lexists(os.path.join(folder, target)):
        written, symbol = target, ""
    file = os.path.join(folder, os.path.expanduser(written))
    if not os.path.lexists(file) and os.path.lexists(shelves.hall.file(written)):
        file = shelves.hall.file(written)
    return shelves.hall.relative(file) or os.path.abspath(file), symbol or None


def _save(
    shelves: Shelves, key: str, text: str, data: dict[str, object], agent: str | None, now: datetime
) -> Saved:
    entry = Entry(PIN, HALL, key, text, moment(now.timestamp()))
    entry.agent, entry.data = checked_name(shelves, agent), data
    return save(shelves, entry, None, now)
