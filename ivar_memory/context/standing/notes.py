"""Session notes: a to-do list and key-value state, private to one conversation."""

from collections.abc import Sequence
from datetime import datetime

from ivar_memory.base.errors import BadInput
from ivar_memory.context.standing.blocks import STATE, TODO
from ivar_memory.context.standing.entries import SESSION, Entry, Shelves
from ivar_memory.context.standing.memories import MAX_NAME, checked_text
from ivar_memory.storage.events import moment
from ivar_memory.storage.observations import scrubbed
from ivar_memory.storage.sqlite import Transaction

MOST = 50  # Of each kind.
MAX_TODO = 300
MAX_VALUE = 1000


def change_todos(
    shelves: Shelves,
    session: str,
    now: datetime,
    *,
    add: Sequence[str] = (),
    done: Sequence[str] = (),
    remove: Sequence[str] = (),
) -> list[dict[str, object]]:
    """The list after all of these changes, or none of them. Items are named by id or by text."""
    texts = [" ".join(checked_text(shelves, text, MAX_TODO).split()) for text in add]
    db = shelves.db(SESSION)
    with Transaction(db):
        for name in remove:
            shelves.remove(_todo(shelves, session, name))
        for text in texts:
            _put(shelves, TODO, session, text.casefold(), text, {"done": False}, now)
        for name in done:
            todo = _todo(shelves, session, name)
            _put(shelves, TODO, session, todo.key, todo.text, {"done": True}, now)
    return [{"id": e.id, "text": e.text, **e.data} for e in _notes(shelves, TODO, session)]


def change_state(
    shelves: Shelves, session: str, now: datetime, key: str | None = None, value: str | None = None
) -> dict[str, str]:
    """All of the state, after setting `key` to `value`. An empty value deletes the key."""
    if value is not None:
        key = checked_text(shelves, key or "", MAX_NAME)
        if value.strip():
            checked_text(shelves, f"{key}={value}", MAX_NAME + MAX_VALUE)
            with Transaction(shelves.db(SESSION)):
                _put(shelves, STATE, session, key, scrubbed(value), {}, now)
        for entry in _notes(shelves, STATE, session):
            if entry.key == key and not value.strip():
                shelves.remove(entry)
    return {entry.key: entry.text for entry in _notes(shelves, STATE, session)}


def _notes(shelves: Shelves, kind: str, session: str) -> list[Entry]:
    return shelves.entries("kind = ? AND session = ?", [kind, scrubbed(session)])


def _todo(shelves: Shelves, session: str, name: str) -> Entry:
    for todo in _notes(shelves, TODO, session):
        if " ".join(name.casefold().split()) in (todo.id, todo.key):
            return todo
    raise BadInput(
        "todo.not_found", "no to-do has that id or text", "List them, with no arguments."
    )


def _put(
    shelves: Shelves,
    kind: str,
    session: str,
    key: str,
    text: str,
    data: dict[str, object],
    now: datetime,
) -> None:
    entry = Entry(kind, SESSION, key, text, moment(now.timestamp()))
    entry.session, entry.data = scrubbed(session), data
    entry.id = shelves.add(entry).id
    shelves.update(entry)
    if len(_notes(shelves, kind, session)) > MOST:
        raise BadInput(f"{kind}.too_many", f"a session keeps at most {MOST}", "Remove some first.")
