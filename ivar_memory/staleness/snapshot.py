"""One end of a diff: a tree, with its own settings and its own pages."""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property

from ivar_memory.anchors.code import Code
from ivar_memory.anchors.kinds.heading import blank_generated
from ivar_memory.anchors.parsing.fingerprints import fingerprint
from ivar_memory.anchors.trees import Tree
from ivar_memory.base.errors import BadInput
from ivar_memory.index.database import PageFacts
from ivar_memory.pages.expiry import is_expired
from ivar_memory.pages.names import PageNames
from ivar_memory.pages.places import MAX_BYTES, place_of
from ivar_memory.pages.text import decode_page
from ivar_memory.repo import config
from ivar_memory.repo.hall import MEMORY


class Snapshot:
    """`indexed` is what the index knows of each page, so that unchanged ones are not parsed."""

    def __init__(
        self, code: Code, settings: config.Settings, indexed: Mapping[str, PageFacts]
    ) -> None:
        self.code = code
        self.tree = tree = code.tree
        self.settings = settings
        self._indexed = indexed
        tops = (f"{MEMORY}/", *(source.path.removesuffix(".") for source in settings.sources))
        places = (place_of(path, settings) for path in tree.keys if path.startswith(tops))
        self.names = PageNames(
            sorted(place for place in places if place and place.path not in tree.links)
        )
        self.places = self.names.by_path

    def text(self, page: str) -> str:
        """What its authors wrote."""
        return blank_generated(decode_page(page, self.tree.read(page))[0])

    def level(self, page: str) -> str:
        """The value of `memory.stale` that holds for a page."""
        return self.places[page].stale or self.settings.stale

    def content(self, page: str) -> str:
        """A page's fingerprint. Line ends, wrapping and the encoding make no difference."""
        return fingerprint(self.text(page).split())

    def unseen(self) -> list[str]:
        """The links and submodules in the places of pages. What lies behind them is not read."""
        tops = [MEMORY, *(source.path for source in self.settings.sources)]
        return sorted(
            path
            for path in self.tree.links | self.tree.submodules
            if any(f"{top}/".startswith(f"{path}/") for top in tops)
        )

    @cached_property
    def page_facts(self) -> dict[str, PageFacts]:
        known = {
            path: entry
            for path, place in self.places.items()
            if (entry := self._indexed.get(path))
            and (entry.place, entry.key) == (place, self.tree.keys[path])
        }
        self.tree.hold(self.places.keys() - known.keys())
        return {path: known.get(path) or self._entry(path) for path in self.places}

    def outlived(self, now: datetime) -> set[str]:
        """The pages that have expired or been superseded."""
        expired = {
            path for path, entry in self.page_facts.items() if is_expired(entry.expires_at, now)
        }
        return expired | {
            place.path
            for path, entry in self.page_facts.items()
            for relation in entry.relations
            if relation.type == "supersedes"
            and (place := self.names.lookup(relation.target))
            and place.path != path
        }

    def _entry(self, path: str) -> PageFacts:
        from ivar_memory.pages.read import parse_page

        page = parse_page(self.places[path], self.tree.read(path)[: MAX_BYTES + 1])
        facts = page.title, page.expires_at, page.relations, page.spans, page.body_line
        return PageFacts(page.place, self.tree.keys[path], *facts)


def settings_in(tree: Tree, *, strict: bool) -> config.Settings:
    """A tree's settings. Unless `strict`, broken ones read as the defaults: a fix must pass."""
    if tree.is_working or config.FILE in tree.links:
        return tree.git.hall.settings
    try:
        return config.parse(tree.read(config.FILE))
    except BadInput:
        if strict:
            raise
        return config.Settings({})
