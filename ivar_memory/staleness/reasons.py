"""What a review reports."""

from typing import Literal, NamedTuple

from ivar_memory.base.records import Notice
from ivar_memory.pages.model import Issue

Change = Literal["removed", "renamed", "moved", "modified", "quote_gone", "already_broken"]
VERDICTS = ("updated", "still_valid")


class Location(NamedTuple):
    path: str
    symbol: str | None


class Reason(NamedTuple):
    """One thing that the diff did to one citation. `path` and `symbol` are as on the base."""

    anchor: str
    path: str
    symbol: str | None
    change: Change
    now: Location | None  # Where it went, if it went anywhere.
    rule: int | None  # 1 to 4, and 5 for what `"stale": "file"` adds.
    broken: bool  # The citation names nothing any more, so the page must be edited.
    page_line: int
    page_text: str
    line: int | None = None  # In the code as it is now.
    diff: tuple[str, ...] = ()
    quotes: tuple[str, ...] = ()
    proof: str = ""  # Equal as long as this reason is the same: what a receipt keeps.

    def as_json(self) -> dict[str, object]:
        return {key: value for key, value in self._asdict().items() if key != "proof"}

    @property
    def is_mendable(self) -> bool:
        """Whether `review --fix` can follow the citation to where its target went."""
        return self.rule == 1 and self.now is not None


class StalePage(NamedTuple):
    path: str
    name: str  # What to call it in a command.
    title: str
    needs_verdict: bool
    verdict: str | None
    edited: bool  # The feature changed it, and more than its citations.
    reasons: list[Reason]

    @property
    def is_waiting(self) -> bool:
        return self.needs_verdict and self.verdict is None

    @property
    def caught(self) -> list[Reason]:
        """The reasons that a rule gave: all but the anchors that were broken already."""
        return [reason for reason in self.reasons if reason.rule]

    @property
    def broken_by_diff(self) -> list[Reason]:
        return [reason for reason in self.caught if reason.broken]


class Review(NamedTuple):
    feature: str | None
    base: str | None
    merge_base: str | None
    changed_files: int
    pages: int
    written: list[str]
    retired: list[str]
    gaps: list[Notice]
    nearby: list[str]
    stale: list[StalePage]
    warnings: list[Notice]
    receipt: str | None  # The one that the feature adds.
    not_required: str | None = None  # Why, by that receipt, it needs no update page.

    @property
    def waiting(self) -> list[StalePage]:
        return [page for page in self.stale if page.is_waiting]


class Gate(NamedTuple):
    review: Review
    ok: bool
    skipped: str | None  # The reason given for skipping the review.
    blockers: list[Notice]
    issues: list[Issue]  # The lint errors behind `deliver.memory_invalid`.

    def as_json(self) -> dict[str, object]:
        """The review's keys and the gate's own, side by side."""
        own = self._asdict()
        return dict(own.pop("review")._asdict() | own)
