"""The blocks that this tool writes into people's markdown. No page is about what they say."""

import re

from ivar_memory.anchors.documents import format_of
from ivar_memory.anchors.parsing.syntax import normalize

# With the blank line that was written before it. A mark that has no partner hides nothing.
_BLOCK = re.compile(
    r"^\n?<!-- (ivar-memory(?:-digest)?):begin\b.*\n"
    r"(?:(?!<!-- ivar-memory).*\n)*+"
    r"<!-- \1:end\b.*?-->\n?",
    re.MULTILINE,
)


def blanked(text: str) -> str:
    """Markdown with empty lines in place of the blocks, so that line numbers stay."""
    if "<!-- ivar-memory" not in text:
        return text
    return _BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text.replace("\r\n", "\n"))


def without_blocks(path: str, source: bytes) -> bytes:
    """A file as it was before the blocks were added. One that has none keeps its bytes."""
    if format_of(path) != "markdown":
        return source
    text, blocks = _BLOCK.subn("", normalize(source).decode("utf-8"))
    return text.encode("utf-8") if blocks else source
