"""The few lines that a diff most likely outdated, where no rule can prove it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import nlargest

from ivar_memory.anchors.catalogue import Definition
from ivar_memory.anchors.languages import language_of
from ivar_memory.anchors.model import Target
from ivar_memory.anchors.resolve import fits
from ivar_memory.pages.body import IGNORE
from ivar_memory.pages.stance import Stance
from ivar_memory.statements import notes
from ivar_memory.statements.change import Change
from ivar_memory.statements.engine import read_statements
from ivar_memory.statements.excerpts import Excerpt, Line, excerpts_of, likeness, terms
from ivar_memory.statements.harmless import is_harmless
from ivar_memory.statements.model import Evidence, Finding
from ivar_memory.statements.passages import Passages

MAX_SUSPECTS = 3

_LEAST_SCORE = 2.4  # On real histories, this gives under one suspect a commit.
_HAS_CODE, _IS_NOTE = 1.15, 0.3  # Added for a line with a code span, and for a developer note.
# The least score of a line that a kind of statement suspects, and of one whose function changed.
_SUSPECTED, _FUNCTION_CHANGED = 4.0, 1.0
_CANDIDATES = 30


def reported(
    change: Change,
    pages: Mapping[str, tuple[str, str]],
    findings: Sequence[Finding],
    flagged: Collection[Line] = (),
) -> list[Finding]:
    """The disproved findings, then the best suspects, each beside its part of the diff.

    `pages` has each page's text now and before the diff. `flagged` lines block already.
    """
    excerpts = excerpts_of(change) if change.changes_code else []
    current = {
        p: now for p, (now, _) in pages.items() if not (notes.is_history(p) or notes.is_plan(p))
    }
    alike = likeness(change, excerpts, current) if excerpts else {}
    lines = {path: text.split("\n") for path, (text, _) in pages.items()}

    def score(line: Line) -> float:
        has_code, is_note = "`" in lines[line[0]][line[1] - 1], bool(notes.kind_of_note(line[0]))
        return alike[line][0] + _HAS_CODE * has_code + _IS_NOTE * is_note if line in alike else 0

    def is_unedited(line: Line) -> bool:
        return lines[line[0]][line[1] - 1].strip() in pages[line[0]][1]

    candidates = (line for line in alike if alike[line][0] > 0 and is_unedited(line))
    ranked = [
        (max(score(each[:2]), 0 if each.kind == "line" else _SUSPECTED), each)
        for each in findings
        if each.level == "suspect"
    ]
    ranked += [
        (score(line), _resembling(line, lines[line[0]][line[1] - 1], alike[line][1]))
        for line in nlargest(_CANDIDATES, candidates, key=score)
        if score(line) >= _LEAST_SCORE
    ]
    ranked += [
        (max(score(each[:2]), _FUNCTION_CHANGED), each)
        for each in _changed_functions(change, excerpts, current)
        if is_unedited(each[:2])
    ]
    shown = [each for each in findings if each.level == "disproved"]
    taken, room = {*flagged, *(each[:2] for each in shown)}, len(shown) + MAX_SUSPECTS
    for _, each in sorted(
        ranked, key=lambda pair: (-pair[0], pair[1].kind == "prose", pair[1][:2])
    ):
        if (
            len(shown) < room
            and each[:2] not in taken
            and not _is_ignored(each, pages[each.path][0])
        ):
            taken.add(each[:2])
            shown.append(each)
    return [_with_diff(each, excerpts) for each in shown]


def _resembling(line: Line, text: str, excerpt: Excerpt) -> Finding:
    return Finding(
        *line,
        level="suspect",
        kind="prose",
        text=text.strip()[:400],
        message=f"it shares rare words with a change in {excerpt.path}",
        evidence=Evidence(excerpt.path, excerpt.line),
        cause=excerpt.path,
        column=len(text) - len(text.lstrip()),
        page_text=text.strip()[:400],
        diff=excerpt.shown(text),
    )


def _changed_functions(
    change: Change, excerpts: Sequence[Excerpt], pages: Mapping[str, str]
) -> Iterator[Finding]:
    """The lines that name a function which the diff changed."""
    cited = {
        each: text.split("\n")[each.line - 1]
        for path, text in (pages.items() if excerpts else ())
        for each in read_statements(path, text)
        if each.kind == "symbol" and each.stance < Stance.PAST
    }
    by_name: dict[str, list[Definition]] = {}
    excerpt_of = {}
    for excerpt in excerpts if cited else ():
        path = excerpt.path
        is_edited_source = language_of(path) and path in change.old.tree.keys
        for name, kind, line, end in (
            change.new.code.symbols(path).values() if is_edited_source else ()
        ):
            is_inside = kind in ("function", "method") and line <= excerpt.line <= end
            if is_inside and (function := Definition(path, name, kind, line, "")) not in excerpt_of:
                by_name.setdefault(name.rpartition(".")[2], []).append(function)
                excerpt_of[function] = excerpt
    for statement, text in cited.items():
        for function in by_name.get(statement.subject[-1], ()):
            if fits(function, statement.subject[1:]) and _really_changed(change, function):
                found = _resembling((statement.page, statement.line), text, excerpt_of[function])
                message = f"`{function.name}` changed in {function.path}"
                yield found._replace(
                    kind="symbol", text=statement.text, column=statement.column, message=message
                )


def _really_changed(change: Change, function: Definition) -> bool:
    target = Target(function.path, function.name)
    existed = function.name in change.old.code.symbols(function.path)
    return existed and not is_harmless(change, target, target)


def _is_ignored(finding: Finding, text: str) -> bool:
    return bool(IGNORE.search(text)) and finding.line in Passages(finding.path, text).ignored_lines


def _with_diff(finding: Finding, excerpts: Sequence[Excerpt]) -> Finding:
    """Add the excerpt of the evidence's file that has most in common with the finding."""
    own = [each for each in excerpts if finding.evidence and each.path == finding.evidence.path]
    if finding.diff or not own or finding.kind in ("path", "tree"):
        return finding
    wanted = terms(f"{finding.text} {finding.cause} {finding.message}")
    best = max(own, key=lambda each: len(wanted & terms(" ".join([*each.removed, *each.added]))))
    return finding._replace(diff=best.shown(f"{finding.text} {finding.message}"))
