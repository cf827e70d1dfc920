"""Delivering a feature: a preview with a fingerprint, then a push of exactly that state."""

import hashlib
import json
import shlex
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ivar_memory.base.errors import BadInput, Refusal
from ivar_memory.base.records import Notice, counted
from ivar_memory.delivery import pull_request
from ivar_memory.delivery.remote import Push, Remote, find_remote, push, push_needed
from ivar_memory.delivery.worktrees import operation_in_progress, worktrees
from ivar_memory.pages.places import place_of
from ivar_memory.repo.branches import Branches
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import RECEIPTS, Hall
from ivar_memory.review.gate import gate
from ivar_memory.review.results import Review
from ivar_memory.sessions.recording import record
from ivar_memory.staleness.base import Request


class Order(NamedTuple):
    """What to deliver. Without a `fingerprint` it is only previewed."""

    feature: str | None = None
    fingerprint: str | None = None
    skip: str | None = None
    pr: bool = False
    base: str | None = None
    remote: str | None = None


class Delivery(NamedTuple):
    feature: str
    commit: str
    commits: int  # How many the feature has.
    remote: Remote | None  # As it was before the push.
    push: Push | None
    fingerprint: str
    command: str  # What applies this preview.
    applied: bool
    skipped: str | None
    pull_request: str | None
    blockers: list[Notice]
    warnings: list[Notice]
    review: Review


def deliver(hall: Hall, order: Order, now: datetime) -> Delivery:
    """Preview a delivery, and push if the order has its fingerprint and nothing blocks it."""
    git = Git(hall)
    branches = Branches(git)
    name = _branch(git, branches, order.feature)
    commit = branches.local[name]
    request = Request(name, order.base, committed=True)
    judged = gate(hall, request, now, require_review=True, skip=order.skip)
    review, base = judged.review, branches.short(judged.review.base or "")
    if name == base or name in branches.bases(hall.settings.base):
        raise Refusal(
            "deliver.on_base",
            f"{name} is a base branch, and only a feature is delivered",
            "Put the work on a branch of its own: `git switch -c NAME`.",
        )
    remote = find_remote(git, name, order.remote)
    how = push_needed(git, name, commit, remote.commit) if remote else None
    count = int(git.ask("rev-list", "--count", f"{review.merge_base}..{commit}") or 0)
    unfinished, warnings = _left_in_worktree(git, name)
    blockers = [*unfinished, *_obstacles(name, base, count, remote, how)]
    blockers += judged.blockers if count else []  # No commit, nothing to review.
    fingerprint = _fingerprint(branches, commit, remote, how, review)
    if order.fingerprint not in (None, fingerprint):
        message = "the commit, the remote, the base or the review is not as that preview showed"
        blockers.insert(0, Notice("deliver.fingerprint_mismatch", message))

    delivery = Delivery(
        feature=name,
        commit=commit,
        commits=count,
        remote=remote,
        push=how,
        fingerprint=fingerprint,
        command=_command(name, order, fingerprint),
        applied=False,
        skipped=judged.skipped,
        pull_request=pull_request.find_open(git, name, remote) if order.pr and remote else None,
        blockers=blockers,
        warnings=warnings,
        review=review,
    )
    if blockers or order.fingerprint is None:
        return delivery
    return _apply(git, delivery, base if order.pr else None, now)


def _apply(git: Git, delivery: Delivery, pull_into: str | None, now: datetime) -> Delivery:
    name, commit, remote, how = delivery.feature, delivery.commit, delivery.remote, delivery.push
    assert remote
    assert how

    def note(event: str, text: str, **data: object) -> None:
        record(git.hall, event, text, now, feature=name, data={"commit": commit, **data})

    if how != "none":
        push(git, name, commit, remote, how, delivery.skipped or "")
        text = f"pushed {name} to {remote.name}"
        note("delivery.push", text, remote=remote.name, forced=how == "replace")
    if delivery.skipped:
        note("review.skipped", f"review skipped: {delivery.skipped}", reason=delivery.skipped)
    url = delivery.pull_request
    if pull_into and (not url or how != "none"):
        verb = "updated" if url else "opened"
        url = url or pull_request.create(git, name, commit, remote, pull_into, delivery.review)
        note("delivery.pull_request", f"{verb} {url}", url=url)
    return delivery._replace(applied=True, pull_request=url)


def _branch(git: Git, branches: Branches, named: str | None) -> str:
    name = git.branch() if named is None else named
    if name is None:
        if doing := operation_in_progress(git.hall):
            raise Refusal("deliver.in_progress", f"{doing} is in progress", "Finish or abort it.")
        raise Refusal(
            "deliver.detached",
            "HEAD is detached, so there is no branch to push",
            "Name the feature, or make a branch here: `git switch -c NAME`.",
        )
    if name not in branches.local:
        message = f"there is no local branch {name}" if named else f"`{name}` has no commit yet"
        raise BadInput("review.feature_unknown", message, "See `git branch`.")
    return name


def _left_in_worktree(git: Git, name: str) -> tuple[list[Notice], list[Notice]]:
    """Return the blockers and warnings from the worktree that has the feature checked out."""
    hall = next((tree.hall for tree in worktrees(git) if tree.branch == name), None)
    if hall is None:
        return [], []
    if doing := operation_in_progress(hall):
        return [Notice("deliver.in_progress", f"{doing} is in progress: finish or abort it")], []
    paths = list(Git(hall).status())
    memory = [
        path for path in paths if path.startswith(f"{RECEIPTS}/") or place_of(path, hall.settings)
    ]
    if memory:
        message = f"commit these pages and receipts first: {', '.join(memory)}"
        return [Notice("deliver.memory_uncommitted", message)], []
    message = f"{counted(len(paths), 'uncommitted file')} will not be pushed"
    return [], [Notice("deliver.uncommitted", message)] if paths else []


def _obstacles(
    name: str, base: str, commits: int, remote: Remote | None, how: Push | None
) -> Iterator[Notice]:
    if not commits:
        yield Notice("deliver.no_commits", f"{name} has no commit that {base} lacks")
    if remote is None:
        yield Notice("deliver.no_remote", "there is no remote: `git remote add origin URL`")
    elif how == "diverged":
        message = f"{remote.name} has commits on {name} that you lack: pull them first"
        yield Notice("deliver.remote_ahead", message)


def _fingerprint(
    branches: Branches, commit: str, remote: Remote | None, how: Push | None, review: Review
) -> str:
    """Hash the previewed state, without a skip or --pr, which may be added when applying."""
    base = review.base, (branches.local | branches.remote).get(review.base or ""), review.merge_base
    verdicts = [(page.path, page.needs_verdict, page.verdict) for page in review.stale]
    state = [review.feature, commit, remote, how, base, review.receipt, verdicts]
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()[:16]


def _command(name: str, order: Order, fingerprint: str) -> str:
    options = {"--base": order.base, "--remote": order.remote, "--skip-memory-review": order.skip}
    words = ["--fingerprint", fingerprint, *(["--pr"] if order.pr else [])]
    words += [f"{flag}={value}" for flag, value in options.items() if value]
    words = [*words, "--", name] if name.startswith("-") else [name, *words]
    return shlex.join(["ivar-memory", "deliver", *words])
