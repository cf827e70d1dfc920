"""Rendering findings for the terminal, for `check`, `review` and `gate` alike."""

from collections.abc import Iterable, Iterator, Sequence

from ivar_memory.cli.output import Line, Piece
from ivar_memory.review import finding_words
from ivar_memory.statements.model import Finding

_STYLES = {"disproved": "bold red", "suspect": "bold yellow"}


def finding_lines(findings: Iterable[Finding]) -> Iterator[Line]:
    """A paragraph for each cause: what the code has, the lines that say otherwise, the proof."""
    for group in finding_words.by_cause(findings):
        level = group[0].level
        for same in finding_words.by_message(group):
            yield [(finding_words.LABELS[level], _STYLES[level]), "  ", same[0].message]
            yield from _page_lines(same)
        yield from detail_lines(finding_words.details(group))
        yield from hunk_lines(finding_words.hunk(group))
        yield ""


def detail_lines(details: Iterable[tuple[str, str]]) -> Iterator[Line]:
    for label, words in details:
        yield [(f"  {label + ':':<10}", "dim"), (words, "green" if label == "fix" else "")]


def hunk_lines(lines: Iterable[str]) -> Iterator[Line]:
    for line in lines:
        yield [(f"  {line}", {"-": "red", "+": "green"}.get(line[:1], "dim"))]


def _page_lines(findings: Sequence[Finding]) -> Iterator[Line]:
    by_place = {finding_words.place(finding): finding for finding in findings}
    for place, finding in by_place.items():
        before, text, after = finding_words.excerpt(finding).partition(finding.text or "\n")
        line: list[Piece] = ["  ", (place, "bold"), (" | ", "dim")]
        yield [*line, before, (text, "underline"), after]
