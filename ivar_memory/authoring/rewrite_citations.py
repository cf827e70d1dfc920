"""Replacing citations in a page's bytes, and nothing else.

The parser keeps no offsets. So each place that looks like a citation gets a numbered tag in a
copy of the page, and the tags that come out of the parser show which places really are one.
"""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

from ivar_memory.authoring.splice import Document, Edit, apply_edits
from ivar_memory.pages.body import parse_body
from ivar_memory.pages.fields import Fields
from ivar_memory.pages.header import split_header
from ivar_memory.pages.model import Span
from ivar_memory.pages.place import Place

Cited = tuple[str, bool]  # A span's text, and whether it is a link's destination.

_TAG = re.compile("\ue000(\\d{1,9})\ue001")
_BEFORE_NAME = r"""(?:\[\[|(?i:target)["' ]*:\s*+["'\u2018\u201c]?)"""
_AFTER_NAME = r"""(?=[ \t]*+[]|#\\"'\u2019\u201d},\n])"""
_LABEL = re.compile(r"\[(`?)([^\[\]`\n]{1,400})\1\](?=[(\[])")


def rewrite_citations(
    data: bytes, new: Mapping[Cited, str], relabel: Callable[[str, str], str | None]
) -> bytes | None:
    """The page with each citation in `new` replaced; None if that cannot be done cleanly.

    `relabel` is given the label and the old destination of each link that changes.
    """
    try:
        document = Document(data)
    except UnicodeError:
        return None
    text = document.text
    edits = {edit[0]: edit for edit in _labels(text, new, relabel)}
    for is_link in (False, True):  # Apart, as a tag in a label would cut a reference link.
        edits |= {edit[0]: edit for edit in _citations(text, new, is_link)}
    document.replace(*sorted(edits.values()))
    was, now = _spans(text), _spans(document.text)
    is_clean = len(was) == len(now) and all(
        one.is_link == other.is_link
        and new.get((one.text, one.is_link), one.text if one.is_link else other.text) == other.text
        for one, other in zip(was, now, strict=True)
    )
    return document.data() if is_clean else None


def retarget(data: bytes, new: Mapping[str, str]) -> bytes | None:
    """Like `rewrite_citations`, for the names of pages in wiki links and relations."""
    document = Document(data)
    text = document.text
    places = sorted(
        (*match.span(1), old)
        for old in new
        for match in re.finditer(_BEFORE_NAME + f"({re.escape(old)})" + _AFTER_NAME, text)
    )
    tags = [(end, end, _tag(number)) for number, (_, end, _) in enumerate(places)]
    parsed = set(_targets(apply_edits(text, tags)))
    document.replace(
        *(
            (start, end, new[old])
            for number, (start, end, old) in enumerate(places)
            if old + _tag(number) in parsed
        )
    )
    was = _targets(text)
    is_clean = new.keys() <= set(was) and _targets(document.text) == [new.get(n, n) for n in was]
    return document.data() if is_clean else None


def _citations(text: str, new: Mapping[Cited, str], is_link: bool) -> list[Edit]:
    around = r"\][(:]\s*<?({})(?![^\s)>])" if is_link else r"`({})(?=`)"
    places = sorted(
        (*match.span(1), old)
        for old, linked in new
        if linked == is_link
        for match in re.finditer(around.format(re.escape(old).replace(r"\ ", r"\s+")), text)
    )
    tags = [(end, end, _tag(number)) for number, (_, end, _) in enumerate(places)]
    parsed = {span.text for span in _spans(apply_edits(text, tags))} if places else set()
    return [
        (start, end, new[old, is_link])
        for number, (start, end, old) in enumerate(places)
        if old + _tag(number) in parsed or (not is_link and _names_reference(text, start, end))
    ]


def _names_reference(text: str, start: int, end: int) -> bool:
    """Whether a code span labels the definition of a reference link, so must follow its uses."""
    if text[start - 2 : start] != "[`" or not text.startswith("`]:", end):
        return False
    without = apply_edits(text, [(end, end, _tag(0))])
    return len(_spans(without)) < len(_spans(text))


def _labels(
    text: str, new: Mapping[Cited, str], relabel: Callable[[str, str], str | None]
) -> list[Edit]:
    if not any(is_link for _, is_link in new):
        return []
    found = [match for match in _LABEL.finditer(text) if not text.startswith("[]", match.end())]
    tags = [(m.start() + 1, m.end() - 1, f"`{_tag(number)}`") for number, m in enumerate(found)]
    spans = _spans(apply_edits(text, tags))
    edits = []
    for label, link in pairwise(spans):
        tag = _TAG.fullmatch(label.text)
        if tag and int(tag[1]) < len(found) and link.is_link and (link.text, True) in new:
            match = found[int(tag[1])]
            if relabelled := relabel(match[2], link.text):
                edits.append((*match.span(2), relabelled))
    return edits


def _tag(number: int) -> str:
    return f"\ue000{number}\ue001"


def _spans(text: str) -> tuple[Span, ...]:
    header = split_header(text)
    return parse_body(header.body, header.body_line).spans


def _targets(text: str) -> list[str]:
    header = split_header(text)
    relations = Fields(Place("", "", "", in_source=True), header, text).relations
    links = parse_body(header.body, header.body_line).wiki_links
    return [each.target for each in relations] + [each.target for each in links]
