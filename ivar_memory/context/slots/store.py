"""The interface of a slot's store. A package names its class in the entry point group below.

Extensions import `Store` from this module, so it must not move.
"""

from collections.abc import Mapping
from typing import Protocol

GROUP = "ivar_memory.stores"


class Store(Protocol):
    """A store is created for each call, in a process that is killed at the timeout.

    All text that it is given is already redacted.
    """

    def __init__(self, options: Mapping[str, str], key: str | None, timeout: float) -> None:
        """Raises `BadInput` for wrong options."""

    def check(self) -> None:
        """Make one read-only call. Raises `IvarError`, with `slot.key_refused` for a wrong key."""

    def recall(self, query: str) -> list[str]:
        """Return the memories that are relevant to a query, best first."""

    def capture(self, turn: str) -> None:
        """Take the text of a finished turn. A store may ignore it."""

    def save(self, text: str) -> str | None:
        """Keep a memory, and return its id where the store gives one."""

    def remove(self, id: str) -> None:
        """Delete a memory."""
