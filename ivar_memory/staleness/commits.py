"""The commit of a page's last review, and the commits that changed its code since."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from ivar_memory.anchors.code import Code
from ivar_memory.anchors.model import Target
from ivar_memory.anchors.trees import Tree
from ivar_memory.index.unchanged import MAX_PATHSPECS, log_to_last_edits
from ivar_memory.repo.git import Git, Listing
from ivar_memory.repo.log import Changes, read_log
from ivar_memory.repo.log import Commit as Commit
from ivar_memory.staleness import receipts
from ivar_memory.staleness.diff import Diff
from ivar_memory.staleness.quotes import FileText, words_in
from ivar_memory.staleness.reasons import Reason, Rule
from ivar_memory.storage.sqlite import decoding_rows

MOST_COMMITS = 5
_MAX_EXAMINED = 40


def last_reviews(diff: Diff, pages: Sequence[str]) -> dict[str, Commit]:
    """Return the newest commit that wrote each page's current text, or added a verdict on it.

    A receipt counts even if it was pruned later. The pages must be as HEAD has them.
    """
    tree = diff.new.tree
    found: dict[str, Commit] = {}
    added: dict[str, Commit] = {}
    age: dict[Commit, int] = {}
    for commit, edited, receipt_blobs in log_to_last_edits(tree, pages):
        age[commit] = len(age)
        found.update(dict.fromkeys(edited, commit))
        for blob in receipt_blobs:
            if blob.strip("0"):
                added.setdefault(blob, commit)
    confirmed: dict[str, Commit] = {}
    stored, _ = receipts.read_receipts(_tree(diff.git, {b: b for b in added}), [*added])
    for receipt in sorted(stored, key=lambda receipt: age[added[receipt.path]]):
        for verdict in receipt.verdicts:
            confirmed.setdefault(verdict.content, added[receipt.path])
    if confirmed:
        tree.hold(found)
        for path, edit in found.items():
            verdict_at = confirmed.get(diff.new.content(path), edit)
            found[path] = min(edit, verdict_at, key=age.__getitem__)
    return found


def culprits(diff: Diff, since: str, reasons: Sequence[Reason]) -> list[Commit]:
    """Return the newest commits that caused these reasons, not those that only touched a file."""
    by_rule = [reason for reason in reasons if reason.rule]
    paths = sorted({place.path for reason in by_rule for place in _places(reason)})

    def find() -> list[Commit]:
        with closing(read_log(diff.git, f"{since}..HEAD", paths[:MAX_PATHSPECS])) as log:
            touching = [entry for entry in islice(log, _MAX_EXAMINED) if entry[1]]
        versions = {
            f"{blob}/{path}": blob
            for _, changes in touching
            for path in changes.keys() & paths
            for blob in changes[path]
            if blob.strip("0")
        }
        code = Code(_tree(diff.git, versions), diff.memo)
        code.tree.hold(versions)
        causes = (
            commit
            for commit, changes in touching
            if any(_caused(code, changes, reason) for reason in by_rule)
        )
        return list(islice(causes, MOST_COMMITS))

    about = sorted({(reason.path, reason.symbol or "", reason.proof) for reason in by_rule})
    key = f"culprits {since} {diff.feature.tip} {about}"
    rows = diff.memo.get(key, find)
    with decoding_rows():
        return [Commit(*row) for row in rows]


def _places(reason: Reason) -> list[Target]:
    return [Target(reason.path, reason.symbol), *([Target(*reason.now)] if reason.now else [])]


def _caused(code: Code, changes: Changes, reason: Reason) -> bool:
    """Return whether a commit's changes alter what the reason is about."""
    if reason.path.endswith("/"):
        return any(
            path.startswith(reason.path) and not blob.strip("0")
            for path, (_, blob) in changes.items()
        )
    for path, symbol, _ in _places(reason):
        if path in changes:
            was, now = (_state(code, Target(f"{b}/{path}", symbol), reason) for b in changes[path])
            if was != now:
                return True
    return False


def _state(code: Code, target: Target, reason: Reason) -> object:
    """Return the part of one version of the code that the reason is about, for comparing."""
    if target.path not in code.tree.keys or (
        target.symbol and target.symbol not in code.symbols(target.path)
    ):
        return None
    if reason.rule == Rule.ANCHOR_BROKEN:
        return True
    if reason.rule == Rule.QUOTE_GONE:
        text = FileText(code.lines(target.path), ())
        return [text.has_run(tuple(words_in(quote))) for quote in reason.quotes]
    return (
        code.tree.keys[target.path] if reason.rule == Rule.ANY_CHANGE else code.fingerprint(target)
    )


def _tree(git: Git, blobs: dict[str, str]) -> Tree:
    return Tree(git, Listing(blobs, {}, set()))
