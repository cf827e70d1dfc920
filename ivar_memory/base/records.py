"""Results are named tuples. Their JSON, and how they count and cut, is the same at every door."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_MOST_NAMED = 20
_SCALARS = frozenset((str, int, float, bool, type(None)))


class Notice(NamedTuple):
    """A gap, a blocker or a warning."""

    code: str
    message: str


def plain(value: Any) -> Any:
    """Turn records, at any depth, into the dictionaries and lists that `json` writes."""
    if type(value) in _SCALARS:  # Most values, and the checks below are slow.
        return value
    if hasattr(value, "as_json"):
        value = value.as_json()
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some_of(names: Sequence[str]) -> str:
    """A list for one sentence, however long it is."""
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def elided(text: str, limit: int) -> str:
    """At most `limit` characters, the last of them an ellipsis if any were cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"
