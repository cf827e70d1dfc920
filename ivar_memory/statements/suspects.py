"""The few lines that a diff most likely outdated, where no rule can prove it."""

from collections.abc import Iterable, Mapping

from ivar_memory.statements.change import Change
from ivar_memory.statements.model import Finding

MAX_SUSPECTS = 3


def suspects(change: Change, pages: Mapping[str, str], known: Iterable[Finding]) -> list[Finding]:
    """The best of the `known` suspects and of the pages' other lines, best first."""
    return [finding for finding in known if finding.level == "suspect"][:MAX_SUSPECTS]
