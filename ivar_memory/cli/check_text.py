"""Rendering `check` for the terminal."""

from collections.abc import Iterator, Sequence

from ivar_memory.cli.findings_text import finding_lines
from ivar_memory.cli.output import Line
from ivar_memory.review import finding_words
from ivar_memory.review.check import Check

_MAX_SUSPECTS = 10


def check_lines(check: Check, paths: Sequence[str], strict: bool) -> Iterator[Line]:
    for path, line, old, new in check.fixed:
        yield [("fixed  ", "bold green"), (f"{path}:{line}", "bold"), f"  {old} → {new}"]
    if check.fixed:
        yield ""
    suspects = finding_words.at_level(check.findings, "suspect")
    shown = suspects if strict else suspects[:_MAX_SUSPECTS]
    yield from finding_lines([*finding_words.at_level(check.findings, "disproved"), *shown])
    if more := len(suspects) - len(shown):
        yield from (f"{more:,} more may be false: --strict shows them all.", "")
    for warning in check.warnings:
        yield [("Note: ", "yellow"), warning.message]
    style = "bold red" if not check.ok else "yellow" if suspects or not check.pages else "green"
    yield [(finding_words.outcome(check), style), " ", finding_words.next_step(check, paths)]
