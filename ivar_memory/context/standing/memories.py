"""Remembering and forgetting facts."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ivar_memory.base.errors import BadInput
from ivar_memory.base.secrets.redact import sure_secret
from ivar_memory.context.standing.blocks import CATEGORIES, MEMORY
from ivar_memory.context.standing.entries import HALL, SCOPES, SESSION, Entry, EntryStore
from ivar_memory.sessions.recording import record
from ivar_memory.storage.events import PROMPTED, timestamp
from ivar_memory.storage.observations import scrubbed

MAX_TEXT = 4000
MAX_NAME = 100


class Fact(NamedTuple):
    """A fact to remember. `session` is the caller's; with the scope `session`, it owns the fact."""

    text: str
    category: str = "fact"
    scope: str = HALL
    agent: str | None = None
    tags: Sequence[str] = ()
    session: str | None = None
    slot: str = ""


class Saved(NamedTuple):
    """A saved entry. `created` is false for a duplicate, which changes nothing."""

    entry: Entry
    created: bool

    def as_json(self) -> dict[str, object]:
        return self.entry.as_json() | {"created": self.created}


def remember(entry_store: EntryStore, fact: Fact, now: datetime) -> Saved:
    text = checked_text(entry_store, fact.text, MAX_TEXT)
    scope = one_of("scope", fact.scope, SCOPES)
    if scope == SESSION and not fact.session:
        raise BadInput(
            "session.none_active",
            "the scope `session` needs a session, and none is active here",
            "Name one with --session, or use the scope `hall`.",
        )
    key = " ".join(text.casefold().split()).rstrip(".")
    entry = Entry(MEMORY, scope, key, text, timestamp(now.timestamp()))
    entry.slot, entry.agent = fact.slot, checked_name(entry_store, fact.agent)
    entry.session = scrubbed(fact.session or "") if scope == SESSION else ""
    tags = list(dict.fromkeys(filter(None, (checked_name(entry_store, tag) for tag in fact.tags))))
    entry.data = {"category": one_of("category", fact.category, CATEGORIES), "tags": tags}
    return save(entry_store, entry, fact.session, now)


def save(entry_store: EntryStore, entry: Entry, session: str | None, now: datetime) -> Saved:
    """Store an entry with the session and turn that it came from, and record an event."""
    if session and entry_store.hall:
        entry.origin_session = scrubbed(session)
        turns = "SELECT count(*) FROM observations WHERE session = ? AND event = ?"
        found = entry_store.db(HALL).execute(turns, (entry.origin_session, PROMPTED))
        entry.origin_turn = found.fetchone()[0] or None
    stored = entry_store.add(entry)
    if stored is entry:
        _record_change(entry_store, "saved", entry, session, now)
    return Saved(stored, created=stored is entry)


def forget(
    entry_store: EntryStore, kind: str, name: str, session: str | None, now: datetime
) -> Entry:
    """Remove the entry of this kind that has this id, and return it."""
    found = entry_store.entries("kind = ? AND id = ?", [kind, scrubbed(name.strip())])
    if not found:
        listing = "remember --list" if kind == MEMORY else f"{kind} list"
        raise BadInput(
            f"{kind}.not_found",
            f"no {kind} has the id {name[:60]}",
            f"See `ivar-memory {listing}`.",
        )
    entry_store.remove(found[0])
    _record_change(entry_store, "removed", found[0], session, now)
    return found[0]


def list_entries(entry_store: EntryStore, kind: str, agent: str | None = None) -> list[Entry]:
    """Return the entries of a kind. With `agent`, only those for that agent or for all agents."""
    found = entry_store.entries("kind = ?", [kind])
    return [each for each in found if not agent or each.agent.casefold() in ("", agent.casefold())]


def checked_text(entry_store: EntryStore, text: str, limit: int) -> str:
    text = scrubbed(text).replace("\r\n", "\n").strip()
    if not 0 < len(text) <= limit:
        raise BadInput(
            "usage.invalid",
            f"the text has {len(text):,} characters, and may have 1 to {limit:,}",
            "Write anything longer as a page.",
        )
    refuse_secret(entry_store, text, "the text")
    return text


def checked_name(entry_store: EntryStore, name: str | None) -> str:
    return checked_text(entry_store, name, MAX_NAME) if name and name.strip() else ""


def refuse_secret(entry_store: EntryStore, text: str, what: str) -> None:
    if secret := sure_secret(text, entry_store.secrets()):
        raise BadInput(
            "lint.secret",
            f"{what} holds a secret ({secret.label}), so nothing was saved",
            "Say where the secret is kept, not what it is.",
        )


def one_of(name: str, value: str, choices: Sequence[str]) -> str:
    if (choice := value.strip().lower()) not in choices:
        message = f"there is no {name} {value[:40]!r}: use {', '.join(choices)}"
        raise BadInput("usage.invalid", message, f"Give one of those as the {name}.")
    return choice


def _record_change(
    entry_store: EntryStore, verb: str, entry: Entry, session: str | None, now: datetime
) -> None:
    """Record an event that holds only the entry's id, so that a forgotten text leaves no trace."""
    if entry_store.hall:
        data = {"id": entry.id, "scope": entry.scope}
        record(entry_store.hall, f"{entry.kind}.{verb}", entry.id, now, session=session, data=data)
