"""`deliver` and `cleanup`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from ivar_memory.cli import review_text
from ivar_memory.cli.invocation import answer, now, open_hall
from ivar_memory.cli.output import Line
from ivar_memory.cli.review import BaseOption, SkipOption
from ivar_memory.errors import BadInput
from ivar_memory.records import counted
from ivar_memory.review.delivery import cleanup as closing
from ivar_memory.review.delivery import deliver as delivering
from ivar_memory.review.gate import NOT_REVIEWED

_PUSHES = {
    "create": "a new branch",
    "advance": "a fast-forward",
    "replace": "rewritten, so forced with a lease: it replaces {}",
    "none": "already there",
    "diverged": "not possible, it is at {}",
}


def deliver(
    ctx: typer.Context,
    feature: Annotated[
        str | None, typer.Argument(metavar="[FEATURE]", help="A branch. Default: this one.")
    ] = None,
    fingerprint: Annotated[
        str | None, typer.Option(metavar="FP", help="Apply the preview that printed this.")
    ] = None,
    skip: SkipOption = None,
    pr: Annotated[
        bool, typer.Option("--pr", help="Also open or update the pull request, through gh.")
    ] = False,
    base: BaseOption = None,
    remote: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where to push. Default: as git would.")
    ] = None,
) -> None:
    """Preview the push of a reviewed feature, or make it with the preview's fingerprint.

    Example: ivar-memory deliver --pr
    """
    order = delivering.Order(feature, fingerprint, skip, pr, base, remote)
    done = delivering.deliver(open_hall(ctx), order, now())
    answer(ctx, done, lambda done: _delivery_lines(done, order), finding=bool(done.blockers))


def cleanup(
    ctx: typer.Context,
    feature: Annotated[
        str | None, typer.Argument(metavar="[FEATURE]", help="The branch to close.")
    ] = None,
    abandon: Annotated[
        bool, typer.Option("--abandon", help="Close it unmerged, and keep its commits under a ref.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune-receipts", help="Delete receipts that vouch for nothing.")
    ] = False,
    base: BaseOption = None,
) -> None:
    """Remove a merged feature's local branch and worktree, and close its queue.

    Example: ivar-memory cleanup fix/pool-timeouts
    """
    if feature is None and (abandon or base or not prune):
        hint = "Name the branch to close. Only --prune-receipts works without one."
        raise BadInput("usage.invalid", "no feature is named", hint)
    done = closing.cleanup(open_hall(ctx), feature, now(), base=base, abandon=abandon, prune=prune)
    answer(ctx, done, lambda done: _cleanup_lines(done, prune), finding=bool(done.warnings))


def _delivery_lines(done: delivering.Delivery, order: delivering.Order) -> Iterator[Line]:
    size = f"{counted(done.commits, 'commit')} on {done.review.base}"
    yield [(done.feature, "bold"), f" at {done.commit[:12]}, {size}"]
    if done.remote and done.push:
        how = _PUSHES[done.push].format((done.remote.commit or "")[:12])
        yield [f"Push to {done.remote.name} ({done.remote.url}): ", (how, "bold")]
    if order.pr:
        yield f"Pull request: {done.pull_request or 'a new one'}"
    if any(blocker.code == NOT_REVIEWED for blocker in done.blockers):
        yield ""
        yield from review_text.review_lines(done.review, order.base)
        yield ""
    else:
        yield from review_text.note_lines([*done.review.gaps, *done.review.warnings])
    yield from review_text.note_lines(done.warnings)
    if done.skipped:
        yield [("Review skipped: ", "bold yellow"), done.skipped]
    for blocker in done.blockers:
        yield [("Blocked: ", "bold red"), blocker.message, (f" [{blocker.code}]", "dim")]
    if done.applied:
        yield [("Delivered.", "bold green")]
        return
    yield f"Fingerprint: {done.fingerprint}"
    codes = {blocker.code for blocker in done.blockers} - {"deliver.fingerprint_mismatch"}
    if codes == {NOT_REVIEWED}:
        yield "Nothing was pushed. Review it, or add --skip-memory-review REASON to:"
    else:
        yield f"Nothing was pushed. {'It is refused while blocked' if codes else 'To apply'}:"
    yield [(f"    {done.command}", "cyan")]


def _cleanup_lines(done: closing.Cleanup, prune: bool) -> Iterator[Line]:
    if done.switched_to:
        yield f"Switched to {done.switched_to}."
    if done.worktree:
        yield f"Removed the worktree {done.worktree}."
    if done.kept_files:
        yield f"Its ignored files are in {done.kept_files}."
    if done.commit:
        merged = f", merged as {done.merged_as[:12]}" if done.merged_as else ""
        yield f"Deleted the branch {done.feature} (was {done.commit[:12]}{merged})."
    if done.kept_ref:
        yield f"Its commits stay at {done.kept_ref}."
    if done.handoffs:
        yield f"Cancelled {counted(len(done.handoffs), 'open handoff')}."
    if done.pruned:
        yield f"Pruned {counted(len(done.pruned), 'receipt')}. Commit the deletion."
    elif prune:
        yield "No receipt to prune."
    for warning in done.warnings:
        yield [("Warning: ", "bold yellow"), warning.message, (f" [{warning.code}]", "dim")]
