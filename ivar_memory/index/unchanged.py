"""Finding the pages that cannot have drifted, by comparing blob ids alone.

This shortcut spares most queries the staleness rules.
"""

from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import closing, suppress

from ivar_memory.anchors.binder import Binder
from ivar_memory.anchors.model import Binding, files_in
from ivar_memory.anchors.trees import Tree
from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.index.database import Index
from ivar_memory.index.drift_cache import review_stamp
from ivar_memory.repo.hall import RECEIPTS
from ivar_memory.repo.log import Commit, read_log

MAX_PATHSPECS = 100
_MAX_RECEIPTS = 20

Cited = tuple[str, ...] | None


def cited_files(bindings: Sequence[Binding]) -> Cited:
    """Return the files that a page cites, or None if something it cites is missing."""
    return None if any(each.is_missing for each in bindings) else tuple(files_in(bindings))


def record_unchanged(index: Index, binder: Binder, pages: Mapping[str, tuple[int, Cited]]) -> None:
    """Cache "not drifted" for each newly bound page that is edited or cites unchanged files."""
    tree, state = binder.tree, binder.stamp + review_stamp(index)
    with suppress(EnvironmentFailure):  # As in a partial clone.
        head = Tree.of_commit(tree.git, binder.tip).keys
        listed = pages.keys() & tree.keys.keys()
        edited = {path for path in listed if tree.keys[path] != head.get(path)}
        whole = {path: files for path in listed - edited if (files := pages[path][1]) is not None}
        settled = with_same_blobs(tree, _possible_reviews(tree, whole), whole)
        sure = edited | settled
        index.db.executemany(
            "REPLACE INTO drift VALUES (?, ?, 0, ?, ?)",
            (
                (page, state if path in sure else None, path in settled, head.get(path))
                for path, (page, _) in pages.items()
            ),
        )


def keep_unchanged(index: Index, old_code: str, new_code: str, paths: Collection[str]) -> None:
    """Carry the answers of `record_unchanged` over a change of `paths` that has no receipt."""
    if not any(path.startswith(f"{RECEIPTS}/") for path in paths):
        rest = review_stamp(index)
        index.db.execute(
            "UPDATE drift SET judged_in = ? WHERE settled AND judged_in = ?",
            (new_code + rest, old_code + rest),
        )


def with_same_blobs(
    tree: Tree, commits: Mapping[str, Sequence[str]], cited: Mapping[str, Sequence[str]]
) -> set[str]:
    """Return the pages whose cited files had, at each of their commits, the blobs of `tree`."""
    asked = {f"{at}:{file}" for page in commits for at in commits[page] for file in cited[page]}
    blobs: dict[str, str] = {}
    if names := [name for name in asked if name.isprintable()]:
        with suppress(EnvironmentFailure):  # As in a partial clone. Every file then differs.
            output = tree.git.run("cat-file", "--batch-check=%(objectname)", lines=names)
            blobs = dict(zip(names, output.decode(errors="replace").split("\n"), strict=False))
    return {
        page
        for page in commits
        if all(
            blobs.get(f"{at}:{file}") == tree.keys.get(file, "")
            for at in commits[page]
            for file in cited[page]
        )
    }


def log_to_last_edits(
    tree: Tree, pages: Collection[str]
) -> Generator[tuple[Commit, list[str], list[str]], None, None]:
    """Walk back from HEAD until each page's last edit is found.

    Yields each commit that touches the pages or the receipts, with the pages that it last edited
    and the new blob of each receipt that it changed. A deleted receipt's blob is all zeros.
    """
    waiting = set(pages)
    is_few = len(waiting) <= MAX_PATHSPECS
    paths = waiting if is_few else {path.partition("/")[0] for path in waiting}
    with closing(read_log(tree.git, "HEAD", [*paths, RECEIPTS], "--full-history")) as log:
        for commit, changes in log:
            edited = [p for p in changes if p in waiting and changes[p][1] == tree.keys[p]]
            yield commit, edited, [changes[p][1] for p in changes if p.startswith(f"{RECEIPTS}/")]
            waiting.difference_update(edited)
            if not waiting:
                break


def _possible_reviews(tree: Tree, pages: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Return the commits that may be each page's last review: its last edit, and later receipts."""
    if not pages or tree.git.is_shallow():
        return {}
    found = {}
    with_receipts: list[str] = []
    with closing(log_to_last_edits(tree, pages)) as log:
        for commit, edited, receipts in log:
            found.update(dict.fromkeys(edited, (commit.id, *with_receipts)))
            if receipts:
                with_receipts.append(commit.id)
            if len(with_receipts) > _MAX_RECEIPTS:
                break
    return found
