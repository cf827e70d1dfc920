"""Reading a page's statements, and turning what trees say of them into findings."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from ivar_memory.anchors.parsing.fingerprints import fingerprint
from ivar_memory.pages.stance import Stance
from ivar_memory.repo.log import Commit
from ivar_memory.statements import notes
from ivar_memory.statements.change import Change
from ivar_memory.statements.kinds import KINDS
from ivar_memory.statements.model import Case, Finding, Outcome, Statement, Support
from ivar_memory.statements.passages import Passages
from ivar_memory.statements.project import Project

# The statements that are anchors too, each with the kind of its finding. A key is a "name".
_ANCHORS = (("path", "path"), ("symbol", "symbol"), ("heading", "heading"), ("heading", "name"))


@lru_cache(maxsize=256)
def read_statements(path: str, text: str) -> tuple[Statement, ...]:
    """The statements of a page, in the order of `KINDS`. Any text is accepted."""
    if notes.is_history(path):
        return ()
    passages = Passages(path, text)
    return tuple(
        statement
        for kind in KINDS.values()
        for statement in kind.read(passages)
        if statement.stance != Stance.EXEMPT and statement.line not in passages.ignored_lines
    )


def judge(statement: Statement, project: Project) -> Outcome | None:
    """What a tree says of a statement; None where it cannot tell."""
    key = statement._replace(line=0, column=0, text="")
    if key not in project.answers:
        project.answers[key] = KINDS[statement.kind].judge(statement, project)
    outcome: Outcome | None = project.answers[key]
    return outcome


def has_fallen(was: Outcome | None, now: Outcome | None) -> bool:
    """Whether a statement was true, and now has less support or another state."""
    if not was or not now or was.support < Support.IN_TESTS:
        return False
    return now.support < was.support or now.state != was.state


def findings_of_change(change: Change, path: str, text: str, old_text: str) -> list[Finding]:
    """What a diff made false on a page, and what is false in the lines that it wrote there."""
    is_edited = text != old_text
    known = {each.identity for each in read_statements(path, old_text)} if is_edited else set()
    lines, old_words = text.split("\n"), " ".join(old_text.split())
    found = []
    for statement in read_statements(path, text):
        is_new = is_edited and statement.identity not in known
        if not (is_new or KINDS[statement.kind].is_touched(statement, change)):
            continue
        now, was = judge(statement, change.new), judge(statement, change.old)
        line = lines[statement.line - 1]
        tells_of_it = statement.stance == Stance.PAST and " ".join(line.split()) not in old_words
        if not now or tells_of_it:
            continue
        if has_fallen(was, now) and not (is_new and now.support >= Support.HOLDS):
            found.append(finding_for(Case(statement, change.new, now, change, was), line))
        elif is_new and now.support == Support.DISPROVED:
            found.append(finding_for(Case(statement, change.new, now), line))
    return settled(found, path, text, change.new)


def finding_for(case: Case, line: str, since: Commit | None = None) -> Finding | None:
    statement = case.statement
    said = KINDS[statement.kind].explain(case)
    if said is None:
        return None
    kind = said.kind or statement.kind
    level = "suspect" if statement.stance == Stance.EXAMPLE else said.level
    is_anchor = statement.form in ("code", "link") and (statement.kind, kind) in _ANCHORS
    return Finding(
        path=statement.page,
        line=statement.line,
        level=level,
        kind=kind,
        text=statement.text,
        message=said.message,
        evidence=said.evidence or case.now.evidence or (case.was and case.was.evidence),
        since=since,
        fix=said.fix,
        nearest=said.nearest,
        cause=said.cause or statement.subject[0],
        column=statement.column,
        page_text=line.strip()[:400],
        is_broken_anchor=is_anchor and level == "disproved" and case.was is not None,
        proof=fingerprint([kind, *statement.subject, *case.now.state, _proved_by(case)]),
    )


def _proved_by(case: Case) -> str:
    """The line of code that disproves a statement. A verdict lapses when that changes."""
    is_proof = case.now.support == Support.DISPROVED and case.now.evidence
    return case.project.line(case.now.evidence).strip() if is_proof and case.now.evidence else ""


def settled(
    found: Iterable[Finding | None], path: str, text: str, project: Project
) -> list[Finding]:
    """A page's findings in order, with one for each place, and only the fixes that work."""
    kept: dict[int, list[Finding]] = {}
    # A bare name is the loosest reading of some words, so any other one comes before it.
    for finding in sorted(filter(None, found), key=lambda each: (each.kind == "name", each.level)):
        if not any(_overlap(finding, other) for other in kept.get(finding.line, ())):
            kept.setdefault(finding.line, []).append(finding)
    findings = sorted((f for same in kept.values() for f in same), key=lambda f: (f.line, f.column))
    working = _working_fixes(findings, path, text, project)
    return [each if each in working else _unfixed(each) for each in findings]


def with_fixes(text: str, findings: Iterable[Finding]) -> str:
    lines = text.split("\n")
    for each in sorted(findings, key=lambda each: -each.column):
        line = lines[each.line - 1]
        if each.fix is not None and line.startswith(each.text, each.column):
            lines[each.line - 1] = (
                line[: each.column] + each.fix + line[each.column + len(each.text) :]
            )
    return "\n".join(lines)


def _overlap(one: Finding, other: Finding) -> bool:
    return one.column < other.column + len(other.text) and other.column < one.column + len(one.text)


def _working_fixes(findings: list[Finding], path: str, text: str, project: Project) -> set[Finding]:
    """The findings whose fix makes the page say something true in their place."""
    fixable = [each for each in findings if each.fix and with_fixes(text, [each]) != text]
    places, growth = {}, Counter[int]()
    for each in fixable:
        places[each.line, each.column + growth[each.line], each.fix] = each
        growth[each.line] += len(each.fix or "") - len(each.text)
    return {
        finding
        for each in (read_statements(path, with_fixes(text, fixable)) if fixable else ())
        if (finding := places.get((each.line, each.column, each.text)))
        if (outcome := judge(each, project)) and outcome.support >= Support.IN_TESTS
    }


def _unfixed(finding: Finding) -> Finding:
    return finding._replace(fix=None, nearest=finding.nearest or finding.fix)
