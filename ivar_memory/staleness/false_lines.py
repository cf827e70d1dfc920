"""What is false on pages today, and whether that makes them drift."""

import posixpath
from collections.abc import Collection, Sequence

from ivar_memory.index.false_lines_cache import FalseLine, Judgement
from ivar_memory.staleness import receipts
from ivar_memory.staleness.diff import Diff
from ivar_memory.staleness.findings import with_findings
from ivar_memory.statements.engine import judge, read_statements
from ivar_memory.statements.model import Finding
from ivar_memory.statements.past import findings_today


def standing_findings(diff: Diff, pages: Sequence[str]) -> dict[str, list[Finding]]:
    """Return each page's findings on the working tree, less those that a verdict overrules."""
    return _standing(diff, pages, _findings(diff, pages))


def is_vouched_for(diff: Diff, path: str, findings: Sequence[Finding]) -> bool:
    """Whether none of these findings blocks, or someone saw their code and kept the page as it is.

    At the level "proven", only a verdict on the finding itself will do.
    """
    level, tree = diff.new.level(path), diff.new.tree
    reasons = with_findings((), findings, level)
    if not reasons or level == "proven" or any(reason.broken for reason in reasons):
        return not reasons
    given = receipts.by_content(receipts.read_receipts(tree, receipts.paths_in(tree))[0])
    return receipts.standing_verdict(diff.new, path, reasons, given) == "still_valid"


def judge_pages(diff: Diff, pages: Collection[str]) -> dict[str, Judgement]:
    """Return each page's false lines, with the files that the answer rests on."""
    listed = [path for path in pages if path in diff.new.places]
    every = _findings(diff, listed)
    found = dict.fromkeys(pages, Judgement([], False, set()))  # For a page that git ignores.
    for path, findings in _standing(diff, listed, every).items():
        disproved = (each for each in findings if each.level == "disproved")
        found[path] = Judgement(
            [FalseLine(each.line, each.kind, each.text, each.message) for each in disproved],
            not is_vouched_for(diff, path, findings),
            _evidence(diff, path, [each for each in every if each.path == path]),
        )
    return found


def _findings(diff: Diff, pages: Sequence[str]) -> list[Finding]:
    diff.new.tree.hold(pages)
    return findings_today(diff.project, {path: diff.new.text(path) for path in pages})


def _standing(diff: Diff, pages: Sequence[str], every: list[Finding]) -> dict[str, list[Finding]]:
    found: dict[str, list[Finding]] = {path: [] for path in pages}
    for finding in receipts.not_overruled(diff.new.tree, every):
        found[finding.path].append(finding)
    return found


def _evidence(diff: Diff, path: str, findings: Sequence[Finding]) -> set[str]:
    """The files that bear a page out or refute it, and those that it misses."""
    outcomes = (judge(each, diff.project) for each in read_statements(path, diff.new.text(path)))
    places = [*(each.evidence for each in outcomes if each), *(each.evidence for each in findings)]
    missed = {
        posixpath.normpath(posixpath.join(folder, each.text))
        for each in findings
        for folder in ("", posixpath.dirname(path))
        if each.kind in ("path", "tree")
    }
    inside = {file for file in missed if not file.startswith(("/", "../"))}
    return {place.path for place in places if place} | inside
