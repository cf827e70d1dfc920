"""The findings of a diff, and the reasons that they give for a page to be stale."""

from collections.abc import Iterable, Iterator, Sequence

from ivar_memory.staleness.diff import Diff
from ivar_memory.staleness.reasons import Reason, Rule
from ivar_memory.statements.engine import findings_of_change
from ivar_memory.statements.model import Finding

# At the level "broken", only these block. Every other level blocks on all that is disproved.
_BROKEN_KINDS = ("path", "tree", "heading", "command", "name")


def findings_of(diff: Diff, pages: Sequence[str]) -> dict[str, list[Finding]]:
    """What the diff made false or suspect on each page. Pages that it cannot reach are not read."""
    change, found = diff.change, {}
    diff.new.tree.hold(pages)
    for path in pages:
        text = old_text = diff.new.text(path)
        if path in diff.changed:
            before = diff.page_before(path)
            old_text = diff.old.text(before) if before else ""
        is_reached = text != old_text or change.reaches(text)
        if is_reached and (findings := findings_of_change(change, path, text, old_text)):
            found[path] = findings
    return found


def blocking(findings: Iterable[Finding], level: str, known: Sequence[Reason]) -> Iterator[Reason]:
    """A reason for each finding that blocks at this level, unless a broken anchor says as much."""
    broken = [reason.anchor for reason in known if reason.rule == Rule.ANCHOR_BROKEN]
    for finding in findings:
        blocks = finding.level == "disproved" and (
            level != "broken" or finding.kind in _BROKEN_KINDS
        )
        if blocks and not (finding.is_broken_anchor and any(finding.text in a for a in broken)):
            yield reason_for(finding)


def reason_for(finding: Finding) -> Reason:
    path, line = finding.evidence or (finding.path, None)
    return Reason(
        anchor=finding.text,
        path=path,
        symbol=None,
        change="disproved",
        now=None,
        rule=Rule.DISPROVED,
        broken=finding.is_broken_anchor,
        page_line=finding.line,
        page_text=finding.page_text,
        line=line,
        diff=finding.diff,
        message=finding.message,
        proof=finding.proof,
    )
