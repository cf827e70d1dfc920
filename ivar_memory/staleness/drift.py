"""Drift: what the rules say of each page, from the commit of its last review to now.

`review --all`, `show` and `query` all ask here, so they agree.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ivar_memory.anchors.model import Binding, files_in
from ivar_memory.anchors.parsing.fingerprints import fingerprint
from ivar_memory.index.database import Index, page_facts
from ivar_memory.index.unchanged import with_same_blobs
from ivar_memory.repo.git import Git
from ivar_memory.staleness import receipts
from ivar_memory.staleness.base import Request
from ivar_memory.staleness.commits import Commit, last_reviews
from ivar_memory.staleness.diff import Diff
from ivar_memory.staleness.follow import Follower
from ivar_memory.staleness.reasons import Location, Reason
from ivar_memory.staleness.renames import Renames
from ivar_memory.staleness.rules import PageRules
from ivar_memory.staleness.texts import FileTexts
from ivar_memory.storage.sqlite import decoding_rows


class Drift(NamedTuple):
    since: Commit | None  # None for a page with edits that are not committed.
    reasons: list[Reason]
    verdict: str | None = None
    is_cut_short: bool = False  # History lacks some of what happened since.

    @property
    def drifted(self) -> bool | None:
        if self.verdict is None and any(reason.rule for reason in self.reasons):
            return True
        return None if self.is_cut_short else False


def uncommitted(git: Git) -> Request:
    """Return the request for the diff that drift needs. Only its new side is used."""
    return Request(base="HEAD" if git.commit_of("HEAD") else None)


def have_drifted(index: Index, pages: Collection[str]) -> dict[str, bool | None]:
    """Run the rules, and return whether each page has drifted, or None if that is unknown."""
    git = Git(index.hall)
    diff = Diff(git, uncommitted(git), page_facts(index), index.db)
    found = drift_of(diff, [path for path in pages if path in diff.new.places], exact=False)
    diff.remember()
    return {path: drift.drifted for path, drift in found.items()}


def drift_of(diff: Diff, pages: Sequence[str], *, exact: bool = True) -> dict[str, Drift]:
    """Return each page's drift. Unless `exact`, find only enough reasons to decide it."""
    found = {path: Drift(None, []) for path in pages}
    bindings = {
        path: bound
        for path in pages
        if path not in diff.changed and (bound := diff.bind_new(path, diff.new.facts(path).spans))
    }
    if not bindings:
        return found
    since, edge = last_reviews(diff, list(bindings)), diff.git.shallow_edge()
    for path in bindings:
        commit = since.get(path)
        found[path] = Drift(commit, [], is_cut_short=not commit or commit.id in edge)

    rules_since = _RulesSinceCommit(diff)
    suspects = sorted(_suspects(diff, since, bindings), key=since.__getitem__)
    diff.new.tree.hold(suspects)
    stored, _ = receipts.read_receipts(diff.new.tree, receipts.paths_in(diff.new.tree))
    verdicts = receipts.by_content(stored)
    state = fingerprint([*diff.new.tree.keys, *diff.new.tree.keys.values()]) if exact else ""
    for path in suspects:
        cited = files_in(bindings[path])
        # A verdict is checked against every reason. Without one, the first reason decides.
        in_full = exact or diff.new.content(path) in verdicts
        facts = [
            *(edge, str(diff.new.settings.written), diff.new.tree.keys[path]),
            *(f"{file} {diff.new.tree.keys.get(file)}" for file in cited),
            *(f"{binding.state} {binding.target}" for binding in bindings[path]),
            state if _has_broken(bindings[path]) else "",
        ]
        key = f"drift {since[path].id} {path} {in_full} {fingerprint(facts)}"
        try:
            rows = diff.memo.get(
                key, partial(rules_since.reasons, since[path].id, path, cited, in_full)
            )
            with decoding_rows():
                found[path] = found[path]._replace(reasons=[*map(_reason, rows)])
        except _NotFetched:
            found[path] = found[path]._replace(is_cut_short=True)
        if found[path].drifted:
            verdict = receipts.standing_verdict(diff.new, path, found[path].reasons, verdicts)
            found[path] = found[path]._replace(verdict=verdict)
    return found


class _NotFetched(Exception):
    """A partial clone lacks a cited file as it was."""


class _RulesSinceCommit:
    """Runs the rules since a commit. It caches one commit, so ask in the order of commits."""

    def __init__(self, diff: Diff) -> None:
        @lru_cache(maxsize=1)
        def start(commit: str) -> tuple[Diff, Follower, FileTexts, Renames]:
            since = diff.since(commit)
            return since, Follower(since), FileTexts(since), Renames(since)

        self._start = start

    def reasons(self, commit: str, path: str, cited: Sequence[str], in_full: bool) -> list[Reason]:
        diff, follower, texts, renames = self._start(commit)
        then = [file for file in cited if file in diff.changed and file in diff.old.tree.keys]
        diff.old.tree.hold(then)
        if any(diff.old.tree.keys[file] in diff.git.unfetched for file in then):
            raise _NotFetched
        tracks, already_broken = follower.citations_of(path)
        rules = PageRules(diff, path, texts, renames)
        if in_full:
            return [*rules.reasons(tracks), *map(rules.already_broken, already_broken)]
        likeliest = sorted(tracks, key=lambda track: (track.holds, not track.before.symbol))
        for file in dict.fromkeys(track.before.path for track in likeliest):
            if found := rules.reasons([track for track in tracks if track.before.path == file]):
                return found
        return []


def _suspects(
    diff: Diff, since: Mapping[str, Commit], bindings: Mapping[str, list[Binding]]
) -> list[str]:
    """The pages with a broken anchor or a cited file whose blob differs. The rest cannot drift."""
    cited = {path: files_in(bindings[path]) for path in since}
    unchanged = with_same_blobs(diff.new.tree, {path: [since[path].id] for path in since}, cited)
    return [path for path in since if path not in unchanged or _has_broken(bindings[path])]


def _has_broken(bindings: Sequence[Binding]) -> bool:
    return any(binding.is_missing for binding in bindings)


def _reason(row: list[Any]) -> Reason:
    reason = Reason(*row)
    now = reason.now and Location(*reason.now)
    return reason._replace(now=now, diff=tuple(reason.diff), quotes=tuple(reason.quotes))
