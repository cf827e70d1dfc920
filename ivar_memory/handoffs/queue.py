"""One claimable queue, for handoffs and messages. Each change is stored with its event."""

import json
import os
import sqlite3
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ivar_memory.base.errors import BadInput, Refusal
from ivar_memory.handoffs.model import (
    ALREADY_CLAIMED,
    CANCELLED,
    CLAIMED,
    NONE_PENDING,
    Item,
    Listing,
    Outcome,
    Party,
)
from ivar_memory.handoffs.waiting import (
    ADDRESSED,
    HANDOFF,
    IN_REACH,
    MESSAGE,
    OPEN,
    ORDER,
    WAITING,
)
from ivar_memory.repo.hall import Hall
from ivar_memory.storage.events import MAX_TEXT, Event, timestamp
from ivar_memory.storage.observations import add_event, scrubbed
from ivar_memory.storage.sqlite import Transaction

_EVENTS = {
    (HANDOFF, "open"): "handoff.begun",
    (HANDOFF, CLAIMED): "handoff.claimed",
    (HANDOFF, CANCELLED): "handoff.cancelled",
    (MESSAGE, "open"): "message.sent",
    (MESSAGE, CLAIMED): "message.popped",
    (MESSAGE, CANCELLED): "message.cancelled",
}


class Desk(NamedTuple):
    """Who is at the queue, in which worktree, and when."""

    hall: Hall
    db: sqlite3.Connection
    now: datetime
    caller: Party

    @property
    def at(self) -> str:
        return timestamp(self.now.timestamp())


def put(desk: Desk, kind: str, content: dict[str, Any], to: Party, feature: str | None) -> Item:
    """Queue content that is already checked and redacted."""
    expires = desk.now + timedelta(days=desk.hall.settings.handoff_ttl_days)
    item = Item(
        id=f"{kind[0]}-{os.urandom(5).hex()}",
        kind=kind,
        state="open",
        feature=feature,
        from_session=desk.caller.session,
        from_provider=desk.caller.provider,
        to_session=to.session,
        to_provider=to.provider,
        created_at=desk.at,
        expires_at=timestamp(expires.timestamp()),
        closed_at=None,
        closed_by=None,
        content=content,
    )
    row = (*item[:-1], json.dumps(content, ensure_ascii=False))
    with Transaction(desk.db):
        desk.db.execute(f"INSERT INTO queue VALUES ({', '.join('?' * len(row))})", row)
        _note(desk, item)
    return item


def claim(desk: Desk, kind: str, id: str | None = None) -> Outcome:
    """Take the named item, or the first that waits for the caller. Exactly one caller wins.

    A session that names an item which it has won gets it again.
    """
    with Transaction(desk.db):
        item = _next(desk, kind) if id is None else find(desk, kind, id)
        if item is None:
            return Outcome(kind, NONE_PENDING)
        if item.state == CLAIMED:
            if item.closed_by and item.closed_by == desk.caller.session:
                return Outcome(kind, CLAIMED, item, item.closed_by)
            return Outcome(kind, ALREADY_CLAIMED, None, item.closed_by)
        if item.state != "open":
            message = f"{kind} {item.id} is {item.state}"
            raise Refusal(f"{kind}.{item.state}", message, _list_hint(kind))
        if not select(desk, kind, f"id = :id AND {ADDRESSED}", id=item.id).items:
            raise Refusal(
                f"{kind}.not_addressed",
                f"{kind} {item.id} is for {item.to_session or item.to_provider}",
                "Take it there, or say who you are with --session or --provider.",
            )
        return Outcome(kind, CLAIMED, _close(desk, item, CLAIMED), desk.caller.session)


def cancel(desk: Desk, kind: str, id: str) -> Outcome:
    """Withdraw an item that nobody has claimed. Anyone may, and twice is harmless."""
    with Transaction(desk.db):
        item = find(desk, kind, id)
        if item.state == CLAIMED:
            return Outcome(kind, ALREADY_CLAIMED, None, item.closed_by)
        if item.state != CANCELLED:
            item = _close(desk, item, CANCELLED)
        return Outcome(kind, CANCELLED, item)


def close_feature(desk: Desk, feature: str) -> list[Item]:
    """Cancel the open handoffs in a feature's queue, and give them."""
    with Transaction(desk.db):
        left = select(desk, HANDOFF, f"{OPEN} AND feature = :feature", feature=scrubbed(feature))
        return [_close(desk, item, CANCELLED) for item in left.items]


def find(desk: Desk, kind: str, id: str) -> Item:
    """The item with this id, in any state and any queue."""
    id = scrubbed(id.strip())
    if found := select(desk, kind, "id = :id AND +kind = :kind", id=id).items:
        return found[0]
    raise BadInput(f"{kind}.not_found", f"there is no {kind} `{id[:80]}`", _list_hint(kind))


def select(
    desk: Desk, kind: str, condition: str, limit: int | None = None, **more: str | None
) -> Listing:
    """The items that meet a condition over the parameters of `waiting`, in the order of claims."""
    values = {"kind": kind, "at": desk.at, "feature": desk.hall.branch()}
    query = f"SELECT * FROM queue WHERE {condition} ORDER BY {ORDER[kind]}"
    rows = desk.db.execute(query, values | desk.caller._asdict() | more).fetchall()
    return Listing(kind, [_item(row, desk.at) for row in rows[:limit]], len(rows))


def _next(desk: Desk, kind: str) -> Item | None:
    found = select(desk, kind, WAITING, 1).items
    if not found and kind == HANDOFF and desk.caller.stand_in:
        # What this server took in may have come from the conversation before this one.
        found = select(desk, kind, f"{OPEN} AND {IN_REACH} AND {ADDRESSED}", 1).items
    return found[0] if found else None


def _item(row: tuple[Any, ...], at: str) -> Item:
    item = Item._make((*row[:-1], json.loads(row[-1])))
    return (
        item._replace(state="expired") if item.state == "open" and item.expires_at <= at else item
    )


def _close(desk: Desk, item: Item, state: str) -> Item:
    item = item._replace(state=state, closed_at=desk.at, closed_by=desk.caller.session)
    desk.db.execute(
        "UPDATE queue SET state = ?, closed_at = ?, closed_by = ? WHERE id = ?",
        (state, item.closed_at, item.closed_by, item.id),
    )
    _note(desk, item)
    return item


def _note(desk: Desk, item: Item) -> None:
    said, (session, provider, _) = item.content, desk.caller
    text = said["summary"] if item.kind == HANDOFF else said["subject"] or said["body"]
    data = {"id": item.id, "to": item.to_session or item.to_provider}
    name, seconds = _EVENTS[item.kind, item.state], desk.now.timestamp()
    add_event(desk.db, Event(desk.hall, name, text[:MAX_TEXT], seconds, session, provider, data))


def _list_hint(kind: str) -> str:
    return f"`ivar-memory {kind} list` shows the open ones."
