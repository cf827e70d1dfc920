"""The tokens of JSON with comments and trailing commas, as settings files have it."""

import re
from collections.abc import Iterator
from functools import lru_cache

_COMMENT = r"//[^{line_ends}]*+|/\*.*?\*/"
# A string or a comment that is never closed is one token, so that nothing is scanned twice.
_TEXT = r'"(?:[^"\\\n]++|\\.)*+"?|/\*.*'
_TOKEN = rf"(?s)(?:\s++|{_COMMENT})*+({_TEXT}|[-+.\w]++|.|\Z)"
_COMMENT_OR_TEXT = re.compile(f"{_COMMENT}|({_TEXT})".format(line_ends="\r\n"), re.DOTALL)
_TRAILING_COMMA_OR_TEXT = re.compile(rf",(?=\s*[\]}}])|({_TEXT})", re.DOTALL)


def tokens(text: str, position: int = 0, line_ends: str = "\r\n") -> Iterator[tuple[str, int]]:
    """Yield each token from `position` on, and its offset. An empty token marks the end.

    A `//` comment runs to the first of the characters in `line_ends`.
    """
    matches = re.compile(_TOKEN.format(line_ends=line_ends)).finditer(text, position)
    return ((match[1], match.start(1)) for match in matches)


def without_comments(text: str) -> str:
    """Return `text` with spaces in place of its comments, so that offsets stay the same."""
    return _COMMENT_OR_TEXT.sub(_blanked, text)


@lru_cache(maxsize=4)
def strict(text: str) -> str:
    """Return `text` with spaces in place of its comments and trailing commas."""
    return _TRAILING_COMMA_OR_TEXT.sub(_blanked, without_comments(text))


def _blanked(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\r\n]", " ", match[0])
