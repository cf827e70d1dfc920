"""A bar for long work, shown only to someone at a terminal."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

_FEW = 500


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    """The same items. The bar is on standard error, and is gone when they are."""
    if total < _FEW or not (sys.stderr and sys.stderr.isatty()):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)
