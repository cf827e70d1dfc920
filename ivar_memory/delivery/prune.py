"""Deleting the receipts that no longer vouch for anything."""

import os

from ivar_memory.repo.hall import Hall
from ivar_memory.review.report import with_diff
from ivar_memory.staleness import receipts
from ivar_memory.staleness.base import Request
from ivar_memory.staleness.diff import Diff


def prune_receipts(hall: Hall) -> list[str]:
    """Delete them from the working tree, and give their paths.

    Only what the base already has is deleted, so git can bring it back, and the feature keeps
    its own. A receipt that cannot be read stays: a newer release may need it.
    """
    receipts.refuse_linked_folder(hall)
    # A sparse checkout may have left some out.
    spent = [path for path in with_diff(hall, Request(), _spent) if os.path.isfile(hall.file(path))]
    for path in spent:
        os.unlink(hall.file(path))
    return spent


def _spent(diff: Diff) -> list[str]:
    tree = diff.new.tree
    stored, _ = receipts.read_receipts(tree, receipts.paths_in(tree))
    tree.hold(diff.new.places)
    pages = set(map(diff.new.content, diff.new.places))
    living = [(one.path, v) for one in stored for v in one.verdicts if v.content in pages]
    current = {v for _, v in living if all(receipts.is_as(diff.new, seen) for seen in v.reasons)}
    covered = {(v.content, seen.anchor) for v in current for seen in v.reasons}
    # After its files change, a verdict still tells when the page was last checked.
    needed = {
        path
        for path, verdict in living
        if verdict in current
        or any((verdict.content, seen.anchor) not in covered for seen in verdict.reasons)
    }
    diff.refuse_unfetched()
    return sorted({one.path for one in stored} - needed - diff.changed)
