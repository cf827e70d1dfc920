"""The shape that Makefiles and justfiles share: a line at the margin, and a body below it."""

from collections.abc import Iterator, Sequence

MAX_LINES = 20_000
_MAX_LENGTH = 4000


def logical_lines(lines: Sequence[str], indents: str) -> Iterator[tuple[int, str, str]]:
    """The number, the text and the body of each line that starts with none of `indents`."""
    first, head, is_continued = 0, "", False
    body: list[str] = []
    for number, line in enumerate(lines[:MAX_LINES], 1):
        if is_continued and not body:
            head = f"{head[:-1]} {line}"[:_MAX_LENGTH]
        elif is_continued or (line and line[0] in indents):
            body.append(f"\n{line.strip()}")
        elif line:
            yield first, head, "".join(body)
            first, head, body = number, line[:_MAX_LENGTH], []
        is_continued = line.endswith("\\")
    yield first, head, "".join(body)
