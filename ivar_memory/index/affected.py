"""Which pages a change of the code can reach, so that only those are bound again.

A citation is resolved by looking up a few names. If no version of a changed file bears, defines
or imports any of them, the citation resolves as it did.
"""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from ivar_memory.anchors.binder import Binder
from ivar_memory.anchors.catalogue import Catalogue
from ivar_memory.anchors.citations import composed, read_citation
from ivar_memory.anchors.languages import language_of
from ivar_memory.anchors.parsing.syntax import missing_grammars
from ivar_memory.anchors.trees import Tree, last_part
from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.pages.model import Span
from ivar_memory.repo.git import Listing
from ivar_memory.repo.log import read_log
from ivar_memory.storage.sqlite import decoding_rows, read_meta, write_meta

# Past these, binding every page is the quicker way.
_MOST_COMMITS = 200
_MOST_VERSIONS = 1000

_ANYTHING = "*"  # What history alone has is judged by its age, which every commit changes.
_SIGILS = "$!?"


class Change(NamedTuple):
    """The way from the state `since` to the binder's."""

    since: str
    paths: set[str]
    reached: list[int]


class _State(NamedTuple):
    stamp: str
    tip: str | None
    setting: list[str]  # What any citation may depend on.
    keys: dict[str, str]


def mentions(binder: Binder, page: str, spans: Iterable[Span]) -> str:
    """The names that binding a page looked up, with "/" between them. Bind it first."""
    names = {_ANYTHING} if page in binder.cites_history else set()
    for span in spans:
        if citation := read_citation(page, span):
            names.update(citation.name, citation.member[-1:], [last_part(citation.path or "")])
    return _ascii("/".join({name.strip(_SIGILS) for name in names if name}))


def advance(db: sqlite3.Connection, binder: Binder) -> Change | None:
    """Note the binder's state. None when it is the last one noted, or any page may be reached."""
    if read_meta(db, "code") == binder.stamp:
        return None
    tree, noted = binder.tree, read_meta(db, "tree")
    setting = [tree.git.shallow_edge(), *sorted(tree.links), "", *sorted(tree.submodules)]
    new = _State(binder.stamp, binder.tip, [*setting, *missing_grammars(tree.keys)], tree.keys)
    write_meta(db, "tree", json.dumps(new))
    write_meta(db, "code", binder.stamp)
    with decoding_rows():
        old = _State(*json.loads(noted)) if noted else None
    if not old or old.setting != new.setting:
        return None
    try:
        versions = _versions(binder, old)
    except EnvironmentFailure:  # The old tip is gone, or a partial clone lacks its trees.
        return None
    if versions is None:
        return None
    paths = {path for path, _ in versions}
    sources = {(path, key) for path, key in versions if language_of(path)}
    earlier = {f"{key}/{path}": key for path, key in sources - tree.keys.items()}
    if len(earlier) > _MOST_VERSIONS or not all(map(str.isalnum, earlier.values())):
        return None
    if any(last_part(path) == ".gitignore" for path in paths):
        return None
    names = {_ANYTHING, *(part for path in paths for part in path.split("/"))}
    names |= {last_part(path).rpartition(".")[0] for path, _ in sources}
    if sources:
        names |= binder.catalogue.names_in(paths)
        names |= Catalogue(Tree(tree.git, Listing(earlier, {}, set())), db).names_in(earlier)
    names = {_ascii(name.strip(_SIGILS)) for name in names if name}
    rows = db.execute("SELECT page, names FROM mentions")
    reached = [page for page, mentioned in rows if not names.isdisjoint(mentioned.split("/"))]
    return Change(old.stamp, paths, reached)


def _versions(binder: Binder, old: _State) -> set[tuple[str, str]] | None:
    """Every changed file with every key that it had on the way; None if history was rewritten."""
    git, keys = binder.tree.git, binder.tree.keys
    versions = old.keys.items() ^ keys.items()
    if old.tip == binder.tip:
        return versions
    if not (old.tip and binder.tip and git.is_ancestor(old.tip, binder.tip)):
        return None
    with closing(read_log(git, f"{old.tip}..{binder.tip}", ())) as log:
        commits = list(islice(log, _MOST_COMMITS + 1))
    if len(commits) > _MOST_COMMITS:
        return None
    before, after = (Tree.of_commit(git, tip).keys for tip in (old.tip, binder.tip))
    versions |= before.items() ^ after.items()  # A merge lists less than it brings.
    for _, changes in commits:
        versions |= {(path, key) for path in changes for key in changes[path] if key.strip("0")}
    return versions


def _ascii(name: str) -> str:
    """A file's name need not be text that SQLite takes, nor be composed as a citation is."""
    return composed(name).encode("ascii", "backslashreplace").decode()
