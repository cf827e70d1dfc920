"""The blocks of a page in everyday markdown, read many times faster than by the full parser.

It knows headings, paragraphs, flat lists and fences at the margin, and declines anything else.
"""

import re
from typing import NamedTuple

# What can only be the start of a paragraph's line.
_TEXT = r"(?:[^\W\d_]|[(\"']|``?[^`\n]|\*\*?\w|\[\[\w[^\[\]\n]*\]\]).*+\n"
_PROSE = rf"{_TEXT}(?:[ ]{{0,3}}{_TEXT})*+"
_BLOCK = re.compile(
    rf"""\n*+(?P<block>
        (?P<prose>{_PROSE})(?![0-9])
      | \#{{1,6}}\ (?P<heading>[^\n]*[^\s\#])\n
      | (?:[-*+]|[0-9]{{1,2}}\.)\ (?P<item>{_PROSE})
      | ```[^`\n]*\n(?:(?![^\n]*```)[^\n]*\n)*+```\n
    )""",
    re.VERBOSE,
)


class Block(NamedTuple):
    text: str
    line: int  # Counted from 0.
    is_heading: bool


def plain_blocks(text: str) -> list[Block] | None:
    """The headings and the runs of prose; None for a page that needs the full parser."""
    text = text.rstrip("\n") + "\n"
    blocks, position, line = [], 0, 0
    while position < len(text):
        if not (match := _BLOCK.match(text, position)):
            return None
        start = match.start("block")
        line += start - position
        if content := match["prose"] or match["heading"] or match["item"]:
            blocks.append(Block(content.strip(), line, bool(match["heading"])))
        position = match.end()
        line += text.count("\n", start, position)
    return blocks
