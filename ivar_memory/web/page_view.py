"""Rendering a page: its HTML, the code beside its anchors, and a graph of its neighbours."""

import re
import textwrap
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from ivar_memory.anchors.model import Anchor
from ivar_memory.base.files import read_inside
from ivar_memory.base.secrets.redact import redact
from ivar_memory.base.text import decode
from ivar_memory.index import reports
from ivar_memory.index.database import Index
from ivar_memory.index.parsing import without_comments
from ivar_memory.pages.names import PageNames, link_path
from ivar_memory.repo.hall import Hall
from ivar_memory.search.show import Shown
from ivar_memory.web.filters import page_url

MAX_RENDERED = 64 * 1024  # The inline parser is slow on awkward text; beyond this it is plain.
MAX_EXCERPTS = 100

_CODE_LINES = 10
_MAX_NODES = 6
_ROW_HEIGHT = 34
_WIKI_LINK = re.compile(r"\[\[([^\[\]|#]{1,200})(?:#[^\[\]|]*)?(?:\|([^\[\]]*))?\]\]")
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class Node(NamedTuple):
    label: str
    url: str | None
    y: int
    broken: bool = False


class Graph(NamedTuple):
    """The page in the middle, what it cites on the right, and related pages on the left."""

    pages: list[Node]
    code: list[Node]
    height: int


def rendered(page: Shown, names: PageNames) -> Markup:
    """Return a page as safe HTML: no raw tags, no images, and links only to pages and the web."""
    body = without_comments(page.body)
    tokens = _MARKDOWN.parse(body) if len(body) <= MAX_RENDERED else []
    inline = [child for block in tokens for child in block.children or ()]
    # One long link definition can be used thousands of times.
    linked = sum(len(str(value)) for token in inline for value in token.attrs.values())
    if not tokens or linked > 4 * MAX_RENDERED:
        return Markup("<pre>{}</pre>").format(body) if body.strip() else Markup()
    if tokens[0].tag == "h1" and tokens[1].content == page.title:
        del tokens[:3]
    states = {anchor.text: "broken" if anchor.broken else "bound" for anchor in page.anchors}
    for token in inline:
        if token.type == "code_inline" and token.content in states:
            token.attrSet("class", states[token.content])
        elif token.type == "link_open":
            _relink(token, page.path, names)
        elif token.type == "image":
            token.type, token.content = "text", f"[image: {token.content}]"
        elif token.type == "text" and "[[" in token.content:
            token.type, token.content = "html_inline", _with_wiki_links(token.content, names)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def excerpts(hall: Hall, anchors: Sequence[Anchor]) -> list[tuple[Anchor, list[tuple[int, str]]]]:
    """Return each anchor with the first lines of what it cites, numbered."""
    return [
        (anchor, _excerpt(hall, anchor) if number < MAX_EXCERPTS else [])
        for number, anchor in enumerate(anchors)
    ]


def _excerpt(hall: Hall, anchor: Anchor) -> list[tuple[int, str]]:
    data = read_inside(hall.root, hall.file(anchor.path), 1 << 20) if anchor.line else None
    if anchor.broken or not (data and anchor.line):
        return []
    start = anchor.line - 1
    lines = decode(data, "replace").split("\n", start + _CODE_LINES)[start:][:_CODE_LINES]
    margin = _indent(lines[0]) if lines else 0
    # The symbol ends where the next thing at its own depth begins.
    for at, line in enumerate(lines[1:] if anchor.symbol else (), 1):
        if line.strip() and _indent(line) <= margin and line.lstrip()[0] not in ")]}{":
            del lines[at:]
            break
    text = redact(textwrap.dedent("\n".join(lines)), limit=4000)
    return list(enumerate(text.rstrip().split("\n"), anchor.line))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def graph_around(index: Index, page: Shown) -> Graph:
    sharing = reports.pages_citing_same_files(index.db, page.path, _MAX_NODES)
    others = [*dict.fromkeys([*page.backlinks, *sharing])][:_MAX_NODES]
    cited = [*{anchor.symbol or anchor.path: anchor.broken for anchor in page.anchors}.items()]
    cited = cited[:_MAX_NODES]
    height = _ROW_HEIGHT * max(len(others), len(cited), 1)

    def y(row: int, rows: int) -> int:
        return (height - _ROW_HEIGHT * rows) // 2 + _ROW_HEIGHT * row + _ROW_HEIGHT // 2

    return Graph(
        [
            Node(_short_name(path), page_url(path), y(at, len(others)))
            for at, path in enumerate(others)
        ],
        [
            Node(_short_name(name), None, y(at, len(cited)), bad)
            for at, (name, bad) in enumerate(cited)
        ],
        height,
    )


def _short_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2].removesuffix(".md")


def _relink(link: Token, page_path: str, names: PageNames) -> None:
    destination = str(link.attrs.pop("href", ""))
    if destination.lower().startswith(("http://", "https://")):
        link.attrs |= {"href": destination, "rel": "noreferrer"}
    elif (path := link_path(page_path, destination)) and path in names.by_path:
        link.attrSet("href", page_url(path))


def _with_wiki_links(text: str, names: PageNames) -> str:
    pieces, position = [], 0
    for match in _WIKI_LINK.finditer(text):
        if place := names.lookup(match[1]):
            link = f'<a href="{escape(page_url(place.path))}">{escape(match[2] or match[1])}</a>'
            pieces += [escape(text[position : match.start()]), link]
            position = match.end()
    return "".join([*pieces, escape(text[position:])])
