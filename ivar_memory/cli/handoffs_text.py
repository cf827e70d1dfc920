"""How handoffs and messages read in a terminal."""

from collections.abc import Iterator

from ivar_memory.base.records import elided
from ivar_memory.cli.output import Line
from ivar_memory.cli.sessions_text import local_time
from ivar_memory.handoffs.items import ALREADY_CLAIMED, CANCELLED, Item, Listing, Outcome
from ivar_memory.handoffs.waiting import HANDOFF

_LISTS = {
    "pending_tasks": "Pending",
    "open_decisions": "Open decisions",
    "modified_files": "Changed files",
}
_GIST_LENGTH = 160


def queued_lines(item: Item) -> Iterator[Line]:
    yield _heading(item)
    yield f"It waits until {local_time(item.expires_at)}."


def listing_lines(found: Listing) -> Iterator[Line]:
    if not found.items:
        yield f"No {found.kind}s."
    for item in found.items:
        gist = " ".join(": ".join(_texts(item)).split())
        yield _heading(item)
        yield f"    {elided(gist, _GIST_LENGTH)}"


def outcome_lines(outcome: Outcome) -> Iterator[Line]:
    kind, status, item, winner = outcome
    if status == ALREADY_CLAIMED:
        yield f"That {kind} is already claimed{f' by {winner}' if winner else ''}."
    elif item is None:
        yield f"No {kind} waits for you."
    elif status == CANCELLED:
        yield f"Cancelled {item.id}."
    else:
        yield _heading(item)
        for text in _texts(item):
            yield from ("", *text.splitlines())
        for name, title in _LISTS.items():
            if entries := item.content.get(name):
                yield ""
                yield [(title, "bold")]
                yield from ("  - " + "\n    ".join(entry.splitlines()) for entry in entries)


def _heading(item: Item) -> Line:
    sender, reader = item.from_provider or item.from_session, item.to_session or item.to_provider
    facts = (
        item.state != "open" and item.state,
        item.kind == HANDOFF and (f"on {item.feature}" if item.feature else "in the hall"),
        sender and f"from {sender}",
        reader and f"for {reader}",
    )
    when = (f"  {local_time(item.created_at)}  ", "dim")
    return [(item.id, "bold"), when, ", ".join(fact for fact in facts if fact)]


def _texts(item: Item) -> list[str]:
    return [text for name in ("summary", "subject", "body") if (text := item.content.get(name))]
