"""What a check reports."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from ivar_memory.base.errors import IvarError, explained

FIX = "Run `ivar-memory doctor --fix`."

_SHOWN = 5


class Problem(NamedTuple):
    code: str
    severity: Literal["error", "warning"]
    message: str
    hint: str | None


def attempt(step: Callable[[], Iterable[Problem] | None]) -> list[Problem]:
    """A step's findings. Its own failure is one more."""
    findings: list[Problem] = []
    try:
        for finding in step() or ():
            findings.append(finding)
    except (IvarError, OSError, sqlite3.Error) as raised:
        error = explained(raised)
        findings.append(Problem(error.code, "error", error.message, error.hint))
    return findings


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (", …" if len(names) > _SHOWN else "")
