"""Checking a page's wiki links, markdown links and relations."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator

from ivar_memory.pages.model import Issue, Page
from ivar_memory.pages.names import PageNames, link_path
from ivar_memory.pages.place import Place

_MAX_SUGGESTED = 20  # In one run, since each suggestion compares a name with every page's.
_POSITION = re.compile(r"(?<=[^/]):[^/]*$")  # As in `pool.py:88` and `pool.py::acquire`.
_PLACEHOLDER = re.compile(r"[{}<>$*…]|\.\.\.|\bpath/to/")


class LinkChecker:
    """Checks links in one tree. `names` holds its pages, and `exists` tests for its files."""

    def __init__(self, names: PageNames, exists: Callable[[str], bool]) -> None:
        self._names = names
        self._exists = exists
        self._near: dict[str, list[str]] = {}

    def links(self, page: Page, excused: Collection[str]) -> Iterator[Issue]:
        """Report broken links, except those to the `excused` destinations."""
        place = page.place
        for target, line in page.wiki_links:
            if not self._names.lookup(target) and _is_meant_as_link(place, target):
                message = f"[[{target}]] {self._no_page(target)}"
                yield Issue(place.path, line, "lint.link_broken", "error", message)
        for span in page.spans:
            is_checked = span.is_link and span.text not in excused
            if is_checked and (cause := _why_broken(place, span.text, self._exists)):
                message = f"the link to {span.text[:200]} {cause}"
                yield Issue(place.path, span.line, "lint.link_broken", "error", message)

    def relations(self, page: Page) -> Iterator[Issue]:
        for kind, target, line in page.relations:
            if not self._names.lookup(target):
                message = f"`{kind[:60]}: {target[:200]}` {self._no_page(target)}"
                yield Issue(page.place.path, line, "lint.relation_dangling", "warning", message)

    def _no_page(self, name: str) -> str:
        names = self._names
        if several := sorted(names.short(place.path) for place in names.matching(name)[:4]):
            return f"names several pages; write {' or '.join(several)}"
        if name not in self._near and len(self._near) < _MAX_SUGGESTED:
            self._near[name] = names.near(name, 1)
        near = self._near.get(name)
        return f"names no page; did you mean {near[0]}?" if near else "names no page"


def _is_meant_as_link(place: Place, target: str) -> bool:
    """Tell a wiki link from text such as `[[bin]]` in markdown written for other tools."""
    return not place.in_source or bool(re.fullmatch(r"\w++(?:[-/]\w++)+(?:\.md)?", target))


def _why_broken(place: Place, destination: str, exists: Callable[[str], bool]) -> str | None:
    path = link_path(place.path, destination)
    if path is None:
        # Forges serve `../../issues/12`, and a source may be written for one.
        return None if place.in_source else "leaves the repository; use a URL"
    file = _POSITION.sub("", path[-1000:])
    stem, suffix = posixpath.splitext(file)
    spellings = [path, file, f"{file}.md", *([f"{stem}.md"] if suffix == ".html" else [])]
    if path == "." or any(map(exists, dict.fromkeys(spellings))):
        return None
    # A site generator gives these a meaning that the files do not show.
    is_route = destination.startswith("/") or suffix in ("", ".html")
    if place.in_source and (is_route or _PLACEHOLDER.search(destination)):
        return None
    from_top = link_path(place.path, "/" + destination)
    if from_top and from_top != path and exists(from_top):
        relative = "../" * place.path.count("/") + from_top
        return f"starts from the page's folder, where it is not; write {relative}"
    return f"leads to {path[:200]}, which is not there"
