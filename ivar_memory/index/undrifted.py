"""The pages that cannot have drifted, told from blob ids alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress

from ivar_memory.anchors.binder import Binder
from ivar_memory.anchors.model import Binding, files_in
from ivar_memory.anchors.trees import Tree
from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.index.affected import Change
from ivar_memory.index.database import Index
from ivar_memory.index.drift_cache import surroundings
from ivar_memory.repo.hall import RECEIPTS
from ivar_memory.repo.log import read_log

_MOST_PATHSPECS = 100
_MOST_RECEIPTS = 20

Cited = tuple[str, ...] | None


def cited_files(bindings: Sequence[Binding]) -> Cited:
    """None when something that a page names is missing, which only the rules can judge."""
    return None if any(each.is_missing for each in bindings) else tuple(files_in(bindings))


def settle(index: Index, binder: Binder, pages: Mapping[str, tuple[int, Cited]]) -> None:
    """Start the drift notes of pages that were just bound. Those left open are for the rules."""
    tree, state = binder.tree, binder.stamp + surroundings(index)
    with suppress(EnvironmentFailure):  # As in a partial clone.
        head = Tree.of_commit(tree.git, binder.tip).keys
        listed = pages.keys() & tree.keys.keys()
        edited = {path for path in listed if tree.keys[path] != head.get(path)}
        whole = {path: files for path in listed - edited if (files := pages[path][1]) is not None}
        settled = set(_unchanged(tree, whole))
        sure = edited | settled
        index.db.executemany(
            "REPLACE INTO drift VALUES (?, ?, 0, ?, ?)",
            (
                (page, state if path in sure else None, path in settled, head.get(path))
                for path, (page, _) in pages.items()
            ),
        )


def stay_settled(index: Index, change: Change, code: str) -> list[int]:
    """Carry the notes that a change leaves true. Returns the pages that it wrote."""
    around = surroundings(index)
    vouches = any(path.startswith(f"{RECEIPTS}/") for path in change.paths)
    if not vouches:
        index.db.execute(
            "UPDATE drift SET judged_in = ? WHERE settled AND judged_in = ?",
            (code + around, change.since + around),
        )
    rows = index.db.execute("SELECT id, path FROM pages")
    return [page for page, path in rows if path in change.paths]


def _unchanged(tree: Tree, cited: Mapping[str, tuple[str, ...]]) -> Iterator[str]:
    """The pages whose files are as they were at every commit that may have last vouched."""
    if not cited or tree.git.is_shallow():
        return
    since = _vouching_commits(tree, set(cited))
    asked = {(at, file) for path in since for at in since[path] for file in cited[path]}
    pairs = [pair for pair in asked if pair[1].isprintable()]
    names = [f"{commit}:{file}" for commit, file in pairs]
    blobs = tree.git.run("cat-file", "--batch-check=%(objectname)", lines=names) if names else b""
    then = dict(zip(pairs, blobs.decode(errors="replace").split("\n"), strict=False))
    for path, commits in since.items():
        if all(then.get((at, f)) == tree.keys.get(f, "") for at in commits for f in cited[path]):
            yield path


def _vouching_commits(tree: Tree, waiting: set[str]) -> dict[str, tuple[str, ...]]:
    """Each page's last edit, and the later commits with a receipt."""
    is_few = len(waiting) <= _MOST_PATHSPECS
    tops = waiting if is_few else {path.partition("/")[0] for path in waiting}
    found = {}
    receipts: list[str] = []
    with closing(read_log(tree.git, "HEAD", [*tops, RECEIPTS], "--full-history")) as log:
        for commit, changes in log:
            for path in changes.keys() & waiting:
                if changes[path][1] == tree.keys[path]:
                    found[path] = (commit.id, *receipts)
                    waiting.remove(path)
            if any(path.startswith(f"{RECEIPTS}/") for path in changes):
                receipts.append(commit.id)
            if not waiting or len(receipts) > _MOST_RECEIPTS:
                break
    return found
