"""The records of the queue, and the rules for the text in them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ivar_memory.base.errors import BadInput

MAX_BYTES = 16 * 1024
MAX_ITEMS = 50

CLAIMED = "claimed"
ALREADY_CLAIMED = "already_claimed"
NONE_PENDING = "none_pending"
CANCELLED = "cancelled"


class Party(NamedTuple):
    """A sender or a recipient. With no session or provider, it is a person, or anyone.

    `is_server_session` marks an MCP server's own session, which may span several conversations.
    """

    session: str | None = None
    provider: str | None = None
    is_server_session: bool = False


class Item(NamedTuple):
    """A handoff or a message. `state` is open, claimed, cancelled or expired."""

    id: str
    kind: str
    state: str
    feature: str | None
    from_session: str | None
    from_provider: str | None
    to_session: str | None
    to_provider: str | None
    created_at: str
    expires_at: str
    closed_at: str | None
    closed_by: str | None
    content: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        envelope = self._asdict()
        del envelope["kind"], envelope["content"]
        return {"id": self.id, **self.content, **envelope}


class Outcome(NamedTuple):
    """The result of a claim or a cancellation. `item` is None if another caller claimed it."""

    kind: str
    status: str
    item: Item | None = None
    claimed_by: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {"status": self.status, self.kind: self.item, "claimed_by": self.claimed_by}


class Listing(NamedTuple):
    """Items of one kind. `total` also counts those that a limit left out."""

    kind: str
    items: list[Item]
    total: int

    def as_json(self) -> dict[str, Any]:
        return {f"{self.kind}s": self.items, "total": self.total}


def check_size(kind: str, texts: Iterable[str]) -> None:
    if (size := size_of(texts)) > MAX_BYTES:
        raise BadInput(
            f"{kind}.too_large",
            f"the {kind} holds {size:,} bytes of text, and the limit is 16 KiB",
            "Shorten it. What should last belongs in a page, which it can name.",
        )


def size_of(texts: Iterable[str]) -> int:
    return sum(len(text.encode(errors="surrogatepass")) for text in texts)
