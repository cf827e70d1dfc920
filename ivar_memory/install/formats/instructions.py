"""The instruction block of a markdown file, between two comments."""

import re

from ivar_memory.base.files import template
from ivar_memory.install.formats import text_edits
from ivar_memory.install.formats.text_edits import Unsafe

BEGIN = "<!-- ivar-memory:begin (written by `ivar-memory sync`) -->"
END = "<!-- ivar-memory:end -->"

_FENCE_OR_MARK = re.compile(
    r"^ {0,3}(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$"
    r"|^<!-- ivar-memory:(?P<mark>begin|end)\b[^\n]*?-->",
    re.MULTILINE,
)


def add(text: str | None) -> str:
    text = text or ""
    block = f"{BEGIN}\n{template('agents/instructions.md')}{END}"
    if not (span := _span(text)):
        return text_edits.appended(text, block)
    start, end = span
    if text[start:end].split() == block.split():  # A formatter may have wrapped it.
        return text
    return text[:start] + text_edits.match_line_ends(text, block) + text[end:]


def remove(text: str) -> str | None:
    span = _span(text)
    return (text_edits.without_paragraph(text, *span) or None) if span else text


def _span(text: str) -> tuple[int, int] | None:
    marks = _marks(text)
    if not marks:
        return None
    if [match["mark"] for match in marks] != ["begin", "end"]:
        raise Unsafe("does not have exactly one pair of ivar-memory:begin and :end comments")
    return marks[0].start(), marks[1].end()


def _marks(text: str) -> list[re.Match[str]]:
    """Return our marker comments that lie outside code fences.

    A fence that is never closed hides none, because our block is appended after it.
    """
    marks, fence, outside = [], "", 0
    for match in _FENCE_OR_MARK.finditer(text):
        if match["mark"]:
            marks.append(match)
        elif not fence:
            fence, outside = match["fence"], len(marks)
        elif match["fence"].startswith(fence) and not match["info"].strip():
            fence, marks[outside:] = "", []
    return marks
