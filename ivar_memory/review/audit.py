"""`review --all`: every page that has drifted, and settling them a few at a time."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from ivar_memory.base.errors import Refusal
from ivar_memory.base.records import Notice, counted
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import Hall
from ivar_memory.review.confirm import not_recorded, refuse_unsettled, verdicts_by_path
from ivar_memory.review.fix import Fix, Mended, mend, write_mended
from ivar_memory.review.report import with_diff
from ivar_memory.sessions.recording import REVIEW_CONFIRMED, record
from ivar_memory.staleness import receipts
from ivar_memory.staleness.commits import Commit, culprits
from ivar_memory.staleness.diff import Diff
from ivar_memory.staleness.drift import Drift, drift_of, uncommitted
from ivar_memory.staleness.follow import Follower
from ivar_memory.staleness.reasons import Rule, StalePage

_WEIGHT = {Rule.ANCHOR_BROKEN: 8, Rule.QUOTE_GONE: 4, Rule.SYMBOL_CHANGED: 2, None: 0}  # Else 1.


class Drifted(NamedTuple):
    page: StalePage
    since: Commit  # The last to edit or confirm the page.
    commits: list[Commit]  # Newest first. None for a change that is not committed.

    def as_json(self) -> dict[str, object]:
        return self.page._asdict() | {"since": self.since, "commits": self.commits}


class Audit(NamedTuple):
    """`untold` are the pages that may have drifted further back than this clone can see."""

    pages: int
    stale: list[Drifted]
    untold: list[str]
    warnings: list[Notice]
    receipt: str | None = None

    def as_json(self) -> dict[str, object]:
        """With a review's other keys, so that one reader serves both."""
        lists: dict[str, object] = {key: [] for key in ("written", "retired", "gaps", "nearby")}
        return dict.fromkeys(("feature", "base", "merge_base")) | lists | self._asdict()


def audit(hall: Hall, now: datetime) -> Audit:
    return with_diff(hall, uncommitted(Git(hall)), lambda diff: _audit(diff, _live(diff, now)))


def settle(hall: Hall, verdicts: Iterable[tuple[str, str]], now: datetime) -> Audit:
    """Record verdicts on the named pages alone, in a receipt that belongs to no feature."""
    given = list(verdicts)
    if not given:
        raise Refusal(
            "review.verdict_missing",
            "--all confirms only the pages that you name",
            "Add --stale PAGE=still_valid for each page that you have checked.",
        )
    found = with_diff(hall, uncommitted(Git(hall)), lambda diff: _settle(diff, given, now))
    if found.receipt:
        settled = {each.page.path: each.page.verdict for each in found.stale}
        text = f"drift settled with {counted(len(settled), 'verdict')}"
        record(
            hall, REVIEW_CONFIRMED, text, now, data={"receipt": found.receipt, "verdicts": settled}
        )
    return found


def fix_all(hall: Hall, now: datetime) -> list[Fix]:
    """Mend the pages that only renames and moves have caught.

    On any other page the edit would pass for a review, and hide the rest of its drift.
    """

    def mend_all(diff: Diff) -> list[Mended | None]:
        found = []
        for path, drift in drift_of(diff, _live(diff, now)).items():
            caught = [reason for reason in drift.reasons if reason.rule]
            if drift.since and caught and all(reason.is_mendable for reason in caught):
                since = diff.since(drift.since.id)
                found.append(mend(since, path, Follower(since).citations_of(path)[0]))
        return found

    return write_mended(hall, with_diff(hall, uncommitted(Git(hall)), mend_all))


def _live(diff: Diff, now: datetime) -> list[str]:
    outlived = diff.new.outlived(now)
    places = diff.new.places.values()
    return [place.path for place in places if place.kind != "update" and place.path not in outlived]


def _audit(diff: Diff, pages: Sequence[str]) -> Audit:
    drifts = drift_of(diff, pages)
    stale = [
        Drifted(
            _page(diff, path, drift),
            drift.since,
            culprits(diff, drift.since.id, drift.reasons) if drift.drifted else [],
        )
        for path, drift in drifts.items()
        if drift.since and drift.reasons
    ]
    stale.sort(key=lambda each: _rank(each.page))
    warnings = receipts.read_receipts(diff.new.tree, receipts.paths_in(diff.new.tree))[1]
    if untold := [path for path, drift in drifts.items() if drift.is_cut_short]:
        cure = "run `git fetch --unshallow`" if diff.git.is_shallow() else "use a full clone"
        message = f"history is cut short, so drift may be missed on {counted(len(untold), 'page')}"
        warnings.append(Notice("review.history_cut_short", f"{message}: {cure}"))
    return Audit(len(diff.new.places), stale, untold, warnings)


def _page(diff: Diff, path: str, drift: Drift) -> StalePage:
    return StalePage(
        path=path,
        name=diff.new.names.short(path),
        title=diff.new.facts(path).title,
        needs_verdict=any(reason.rule for reason in drift.reasons),
        verdict=drift.verdict,
        edited=False,
        reasons=drift.reasons,
    )


def _rank(page: StalePage) -> tuple[bool, int, int, str]:
    """Worst first: by the gravest reason, then by all of them together."""
    weights = [_WEIGHT.get(reason.rule, 1) for reason in page.reasons]
    return not page.is_waiting, -max(weights), -sum(weights), page.path


def _settle(diff: Diff, given: list[tuple[str, str]], now: datetime) -> Audit:
    named = verdicts_by_path(diff, given)
    found = _audit(diff, [path for path in _live(diff, now) if path in named])
    stale = [
        each._replace(page=each.page._replace(verdict=named[each.page.path]))
        for each in found.stale
        if each.page.needs_verdict
    ]
    pages = [each.page for each in stale]
    refuse_unsettled(pages)
    receipt = receipts.write_receipt(diff, pages, now, of_all=True) if pages else None
    warnings = [*found.warnings, *not_recorded(diff, named, pages, receipt)]
    return found._replace(stale=stale, warnings=warnings, receipt=receipt)
