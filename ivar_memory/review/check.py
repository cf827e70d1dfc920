"""`check`: which lines of the pages and developer notes are false today.

It needs no settings and no index, and writes nothing unless it is asked to fix.
"""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from ivar_memory.anchors.cache import SCHEMA
from ivar_memory.anchors.code import Code
from ivar_memory.anchors.memo import Memo
from ivar_memory.anchors.trees import Tree
from ivar_memory.anchors.words import WordIndex
from ivar_memory.authoring.splice import Document
from ivar_memory.base.errors import BadInput
from ivar_memory.base.files import is_inside, read_inside, write_atomic
from ivar_memory.base.records import Notice
from ivar_memory.pages.places import MAX_BYTES, is_markdown
from ivar_memory.pages.text import decode_page
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import Hall
from ivar_memory.review.fix import Fix
from ivar_memory.review.redaction import redacted_findings
from ivar_memory.staleness import receipts
from ivar_memory.staleness.snapshot import Snapshot
from ivar_memory.statements.engine import read_statements, with_fixes
from ivar_memory.statements.model import Finding
from ivar_memory.statements.notes import kind_of_note
from ivar_memory.statements.past import findings_today
from ivar_memory.statements.project import Project
from ivar_memory.storage.sqlite import connect


class Check(NamedTuple):
    """`statements` counts those of each kind that were read, and all of them as `total`."""

    ok: bool
    pages: int
    statements: dict[str, int]
    findings: list[Finding]
    warnings: list[Notice]
    fixed: list[Fix]


def check(
    hall: Hall, paths: Sequence[str], now: datetime, *, strict: bool = False, fix: bool = False
) -> Check:
    """Check the files and folders at these absolute paths; with none, the pages and the notes."""
    result = _check(hall, paths, now, strict)
    if fix and (fixed := apply_fixes(hall, result.findings)):
        result = _check(hall, paths, now, strict)._replace(fixed=fixed)
    return result._replace(findings=redacted_findings(hall, result.findings))


def _check(hall: Hall, paths: Sequence[str], now: datetime, strict: bool) -> Check:
    with closing(connect(":memory:")) as db:
        for table in SCHEMA:
            db.execute(table)
        code = Code(Tree.of_working_files(Git(hall)), Memo(db))
        snapshot, project = Snapshot(code, hall.settings, {}), Project(code, WordIndex())
        chosen = _named(hall, code.tree, paths) if paths else _pages_and_notes(snapshot, now)
        code.tree.hold(chosen)
        pages = {path: snapshot.text(path) for path in chosen}
        for path in chosen:
            for issue in decode_page(path, code.tree.read(path))[1]:
                project.untold.add(Notice(issue.code, f"{path}: {issue.message}"))
        findings = receipts.not_overruled(code.tree, findings_today(project, pages))
    counts = Counter(each.kind for path in pages for each in read_statements(path, pages[path]))
    is_ok = not any(strict or finding.level == "disproved" for finding in findings)
    statements = {"total": counts.total(), **counts}
    return Check(is_ok, len(pages), statements, findings, sorted(project.untold), [])


def _pages_and_notes(snapshot: Snapshot, now: datetime) -> list[str]:
    tree = snapshot.tree
    notes = {path for path in tree.keys if is_markdown(path) and kind_of_note(path)}
    return sorted((notes | snapshot.places.keys()) - tree.links - snapshot.outlived(now))


def _named(hall: Hall, tree: Tree, files: Iterable[str]) -> list[str]:
    found: set[str] = set()
    for file in files:
        real = os.path.realpath(file)
        path = hall.relative(real) if is_inside(hall.root, real) else None
        if path is None or not os.path.exists(real):
            message = f"{hall.relative(file) or file} is no file or folder of this repository"
            raise BadInput("check.path_unknown", message, "Check the path.")
        inside = (each for each in tree.keys if f"{each}/".startswith(f"{path}/".lstrip("/")))
        pages = {each for each in inside if is_markdown(each)} - tree.links
        if not pages:
            cause = "is ignored by git" if is_markdown(path) else "is no markdown, and holds none"
            hint = "Name a markdown file that git does not ignore, or a folder with some."
            raise BadInput("check.path_unknown", f"{path} {cause}", hint)
        found |= pages
    return sorted(found)


def apply_fixes(hall: Hall, findings: Iterable[Finding]) -> list[Fix]:
    """Rewrite the text of each finding that has a fix, and no other byte."""
    fixed = []
    fixable = sorted(each for each in findings if each.fix is not None)
    for path, group in groupby(fixable, lambda each: each.path):
        data = read_inside(hall.root, hall.file(path), MAX_BYTES + 1) or b""
        try:
            document = Document(data)
        except UnicodeError:
            continue
        text, edits = document.text, []
        starts = [0, *(at + 1 for at, letter in enumerate(text) if letter == "\n")]
        for each in group:
            if (
                each.fix is not None
                and each.line <= len(starts)
                and with_fixes(text, [each]) != text
            ):
                start = starts[each.line - 1] + each.column
                edits.append((start, start + len(each.text), each.fix))
                fixed.append(Fix(path, each.line, each.text, each.fix))
        if edits and len(data) <= MAX_BYTES:
            document.replace(*sorted(edits))
            write_atomic(hall.file(path), document.data(), replace=True)
    return fixed
