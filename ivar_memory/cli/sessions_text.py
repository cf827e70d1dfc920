"""Rendering recorded events for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from ivar_memory.base.records import elided
from ivar_memory.cli.output import Line

if TYPE_CHECKING:
    from ivar_memory.search.observations import Observed
    from ivar_memory.sessions.timeline import Observation

_ID_LENGTH = 13  # Ids that start with their time differ by here.
_TEXT_LENGTH = 160


def event_lines(events: Sequence[Observation | Observed]) -> Iterator[Line]:
    """Render a line an event, with enough of the session's id for `session show`."""
    sessions = [(each.session or "-")[:_ID_LENGTH] for each in events]
    width = max(map(len, sessions), default=0)
    for each, session in zip(events, sessions, strict=True):
        yield [
            (f"{local_time(each.at)}  {session:<{width}}", "dim"),
            (f"  {each.event:<16}  ", "cyan"),
            elided(" ".join(each.text.split()), _TEXT_LENGTH),
        ]


def local_time(at: str) -> str:
    return datetime.fromisoformat(at).astimezone().strftime("%Y-%m-%d %H:%M:%S")
