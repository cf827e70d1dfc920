"""The code spans and links in a run of inline markdown.

markdown-it's own inline pass keeps no positions, and takes seconds on a page full of brackets.
This one follows the same rules for the few marks that matter here, in one pass.
"""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Mapping
from typing import Literal, NamedTuple

from markdown_it.common.utils import normalizeReference, unescapeAll

from ivar_memory.pages.stance import MASK

_MAX_LABEL = 999  # CommonMark's own limit.
# Each choice starts with a literal, which lets the search skip over prose several times faster.
_MARK = re.compile(
    r"\\[!-/:-@\[-`{-~]|``*|~~~*|\[|\]|<!--|</?(?:del|s|strike)>|<https?://[^\s<>]*>"
)
_TICKS = re.compile(r"``*")
_WIKI = re.compile(
    r"(?<![\w\]])(?<!\w!)\[\[((?:\.\.?/){0,20}\w[^\[\]|#`\n,;$=<>{}\"]{0,200}+)"
    r"(?:[#|][^\[\]]{0,400}+)?\]\](?!\()"
)
_ATTACHMENT = re.compile(r"\.(?!md|markdown)[a-z]\w{1,9}$", re.IGNORECASE)
_DESTINATION = re.compile(
    r"""\(\s*+
    (?: <([^<>\n]{0,2000}+)> | ((?:[^\s()\\]|\\\S|\((?:[^\s()]|\([^\s()]*+\))*+\)){0,2000}+) )
    (?: \s++ (?:"[^"]{0,999}+"|'[^']{0,999}+'|\([^()]{0,999}+\)) )?
    \s*+\)""",
    re.VERBOSE,
)
_REFERENCE = re.compile(rf"\[([^\[\]]{{0,{_MAX_LABEL}}}+)\]")
# `pool.py:88` is a file and a line, though it has the shape of a scheme.
_URL = re.compile(r"//|www\.|[A-Za-z][A-Za-z0-9+-]*:|[A-Za-z][A-Za-z0-9+.-]*://")


class Mark(NamedTuple):
    """`text` is written from `start` to `end`, unless it comes from a link's definition."""

    kind: Literal["code", "link", "reference", "fragment", "wiki"]
    text: str
    start: int
    end: int
    opening: int  # Where its markup starts: the first backtick, or the bracket before a label.
    closing: int  # Where its markup ends.


def marks_in(text: str, references: Mapping[str, str]) -> list[Mark]:
    """Code spans, relative links and wiki links, in order, but for those struck through."""
    return _Scanner(text, references).scan()


def masked(text: str, marks: Iterable[Mark]) -> str:
    """The text with `MASK` over its code spans and the addresses of its links."""
    pieces, position = [], 0
    for mark in marks:
        start, end = (mark.opening, mark.closing) if mark.kind == "code" else (mark.start, mark.end)
        pieces += [text[position:start], MASK * (end - max(start, position))]
        position = max(position, end)
    return "".join(pieces) + text[position:]


class _Scanner:
    def __init__(self, text: str, references: Mapping[str, str]) -> None:
        self._text = text
        self._references = references
        self._marks: list[Mark] = []
        self._brackets: list[int] = []
        self._strike: int | None = None
        self._last_comment_end = text.rfind("-->")
        self._ticks: dict[int, list[int]] = {}
        for run in _TICKS.finditer(text):
            self._ticks.setdefault(len(run[0]), []).append(run.start())

    def scan(self) -> list[Mark]:
        position = 0
        while match := _MARK.search(self._text, position):
            mark, (start, position) = match[0], match.span()
            if mark[0] == "`":
                position = self._code(start, position)
            elif mark == "[":
                position = self._open_bracket(start)
            elif mark == "]" and self._brackets:
                position = self._close_bracket(start)
            elif mark[0] == "~":
                before, after = self._text[start - 1 : start], self._text[position : position + 1]
                self._toggle_strike(start, opens=bool(after.strip()), closes=bool(before.strip()))
            elif mark == "<!--":
                if position <= self._last_comment_end:
                    position = self._text.index("-->", position)
            elif mark[0] == "<" and ":" not in mark:
                self._toggle_strike(start, opens="/" not in mark, closes="/" in mark)
        return self._marks

    def _code(self, start: int, end: int) -> int:
        width = end - start
        runs = self._ticks.get(width, [])
        following = bisect_right(runs, start)
        if following == len(runs):
            return end
        code = self._text[end : runs[following]]
        is_fence = width >= 3 and "\n" in code  # Inside an HTML block.
        if code.strip() and not is_fence:
            text = " ".join(map(str.strip, code.split("\n")))
            inside = end + len(code) - len(code.lstrip()), end + len(code.rstrip())
            self._marks.append(Mark("code", text, *inside, start, runs[following] + width))
        return runs[following] + width

    def _open_bracket(self, start: int) -> int:
        wiki = _WIKI.match(self._text, start)
        if wiki and not wiki[1].isdigit():
            target = wiki[1].rstrip("\\").strip()
            # `![[page]]` embeds a page, and `![[plan.png]]` a file that may lie anywhere.
            if self._text[start - 1 : start] != "!" or not _ATTACHMENT.search(target):
                inside = wiki.start(1), wiki.start(1) + len(target)
                self._marks.append(Mark("wiki", target, *inside, *wiki.span()))
            return wiki.end()
        self._brackets.append(start)
        return start + 1

    def _close_bracket(self, at: int) -> int:
        link = self._link(self._brackets.pop(), at)
        if link is None:
            return at + 1
        if _URL.match(link.text):  # The label names something of that other site.
            self._drop_from(link.opening, keep=("link", "reference", "fragment"))
        elif link.text and link.text[0] not in "#?":
            self._marks.append(link)
        elif link.text.startswith("#"):
            self._marks.append(link._replace(kind="fragment"))
        return link.closing

    def _link(self, start: int, at: int) -> Mark | None:
        """The link whose label lies between the brackets at `start` and `at`."""
        if inline := _DESTINATION.match(self._text, at + 1):
            group = 2 if inline[1] is None else 1
            return Mark(
                "link", unescapeAll(inline[group]), *inline.span(group), start, inline.end()
            )
        if self._references and at - start <= _MAX_LABEL:
            full = _REFERENCE.match(self._text, at + 1)
            label = normalizeReference((full and full[1]) or self._text[start + 1 : at])
            if label in self._references:
                end = full.end() if full else at + 1
                return Mark("reference", self._references[label], at, end, start, end)
        return None

    def _toggle_strike(self, at: int, *, opens: bool, closes: bool) -> None:
        if closes and self._strike is not None:
            self._drop_from(self._strike)
            self._strike = None
        elif opens:
            self._strike = at

    def _drop_from(self, start: int, keep: Container[str] = ()) -> None:
        while self._marks and self._marks[-1].start > start and self._marks[-1].kind not in keep:
            self._marks.pop()
