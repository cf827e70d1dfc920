"""Judging a page against today's tree. History is asked only about what is not there.

A statement that names nothing is false if it named something while the page had it. That tells a
deleted file from an example, and history from a line that was forgotten.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import cache, cached_property, lru_cache
from itertools import islice, takewhile

from ivar_memory.anchors.trees import MAX_READ, Tree
from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.base.text import decode
from ivar_memory.pages.places import is_markdown
from ivar_memory.pages.stance import Stance
from ivar_memory.pages.text import decode_page
from ivar_memory.repo.git import Listing
from ivar_memory.repo.log import Changes, Commit, read_log
from ivar_memory.statements import notes
from ivar_memory.statements.change import Change
from ivar_memory.statements.engine import (
    finding_for,
    has_fallen,
    judge,
    settled,
    statements_to_judge,
)
from ivar_memory.statements.model import Case, Finding, Outcome, Statement, Support
from ivar_memory.statements.project import Project

MAX_VERSIONS = 150  # Of one page.
MAX_TREES, MAX_TREES_OF_A_NOTE = 2, 12  # Earlier trees for one page, besides that of its last edit.
MAX_COMMITS = 2000  # That are searched for the one that made a line false.
_MAX_STEPS = 8  # Edits of the evidence that left a statement true, and that are followed.
_MAX_MOVES = 4  # Of the page.
_MAX_PATHSPECS = 100
_KEPT = 24  # Trees in memory: enough for one note, and what its false lines lead to.

Version = tuple[str, str]  # A commit, and the page's words in it with one space between them.


def findings_today(project: Project, pages: Mapping[str, str]) -> list[Finding]:
    """What is false in these pages, given by path and text. `project` is the working tree."""
    doubtful = {
        path: [
            (statement, now)
            for statement in statements_to_judge(path, text, project)
            if (now := judge(statement, project)) and _is_doubtful(now)
        ]
        for path, text in pages.items()
    }
    past = _Past(project, [path for path in pages if doubtful[path]])
    found = []
    for path, text in pages.items():
        lines = text.split("\n")
        own = past.findings(doubtful[path], lines)
        found += settled(own, path, text, project)
    return found


def _is_doubtful(now: Outcome) -> bool:
    return (now.support < Support.HOLDS or bool(now.state)) and not now.is_weak


class _Past:
    def __init__(self, today: Project, pages: list[str]) -> None:
        self._today = today
        self._git = today.tree.git
        self._pages = pages
        self._head = self._git.commit_of("HEAD")
        self._at = lru_cache(_KEPT)(lambda commit: today.at(Tree.of_commit(self._git, commit)))
        self._change = lru_cache(_KEPT // 2)(Change)
        self._versions = lru_cache(_KEPT)(self._read_versions)
        self._log = cache(self._read_log)

    def findings(
        self, doubtful: list[tuple[Statement, Outcome]], lines: list[str]
    ) -> Iterator[Finding | None]:
        """Of one page. Its statements share a few commits, since each is a tree to be read."""
        spans = {each: self._commits_with(each, lines[each.line - 1]) for each, _ in doubtful}
        starts = Counter(commits[-1] for commits in spans.values() if commits)
        is_note = doubtful and notes.is_about_this_repository(doubtful[0][0].page)
        chosen = dict(starts.most_common(MAX_TREES_OF_A_NOTE if is_note else MAX_TREES))
        for statement, now in doubtful:
            commits = spans[statement]
            asked = [*[commit for commit in commits if commit in chosen][-1:], *commits[:1]]
            if (commits or statement.stance < Stance.PAST) and self._is_dirty:
                asked.append(str(self._head))
            yield self._finding(statement, now, lines[statement.line - 1], dict.fromkeys(asked))

    @cached_property
    def _is_dirty(self) -> bool:
        """Whether the working tree has changed or lost a file of the last commit."""
        return not self._at(self._head).tree.keys.items() <= self._today.tree.keys.items()

    def _finding(
        self, statement: Statement, now: Outcome, line: str, commits: Iterable[str]
    ) -> Finding | None:
        try:
            for commit in commits:
                if has_fallen(was := judge(statement, self._at(commit)), now):
                    assert was
                    change, since = self._fall(statement, commit, was)
                    was = judge(statement, change.old)
                    return finding_for(Case(statement, self._today, now, change, was), line, since)
        except EnvironmentFailure:
            cause = "this partial clone lacks a part of its history; use a full clone"
            self._today.cannot_tell("check.history_missing", f"what once existed: {cause}")
        if now.support == Support.DISPROVED:
            return finding_for(Case(statement, self._today, now), line)
        if now.support == Support.MISSING and self._git.is_shallow():
            cause = "this clone is shallow; run `git fetch --unshallow`"
            self._today.cannot_tell("check.history_missing", f"what once existed: {cause}")
        return None

    def _commits_with(self, statement: Statement, line: str) -> list[str]:
        """The commits that edited the page and left the statement on it, newest first."""
        if not self._head:
            return []
        wanted = " ".join((line if statement.stance >= Stance.PAST else statement.text).split())
        with suppress(EnvironmentFailure):  # As in a partial clone, which `_finding` reports.
            versions = self._versions_of(statement.page, self._head, wanted, _MAX_MOVES)
            return [commit for commit, _ in takewhile(lambda each: wanted in each[1], versions)]
        return [self._head]

    def _versions_of(self, page: str, tip: str, wanted: str, moves: int) -> Iterator[Version]:
        """A page's versions, newest first, and then those of the page that it was made from."""
        versions = self._versions(page, tip)
        yield from versions
        if moves and 0 < len(versions) < MAX_VERSIONS:
            born = versions[-1][0]
            for earlier in self._emptied_by(born):
                older = self._versions(earlier, f"{born}~")
                if older and wanted in older[0][1]:
                    yield from self._versions_of(earlier, f"{born}~", wanted, moves - 1)
                    return

    def _emptied_by(self, commit: str) -> list[str]:
        """The markdown that a commit deleted or replaced with a link."""
        options = ("-r", "-z", "--name-only", "--no-commit-id", "--no-renames", "--diff-filter=DT")
        key = f"emptied {commit}"
        paths = self._today.memo.get(key, lambda: self._git.records("diff-tree", *options, commit))
        return [path for path in paths if is_markdown(path)][:5]

    def _read_versions(self, page: str, tip: str) -> list[Version]:
        is_batch = tip == self._head and len(self._pages) <= _MAX_PATHSPECS
        log = self._log(tip, tuple(self._pages) if is_batch else (page,))
        blobs = {commit.id: changes[page][1] for commit, changes in log if page in changes}
        blobs = dict(islice(((c, b) for c, b in blobs.items() if b.strip("0")), MAX_VERSIONS))
        return [
            (commit, " ".join(decode_page(page, data or b"")[0].split()))
            for commit, data in Tree(self._git, Listing(blobs, {}, set())).read_each(list(blobs))
        ]

    def _read_log(self, revisions: str, paths: tuple[str, ...]) -> list[tuple[Commit, Changes]]:
        with closing(read_log(self._git, revisions, paths)) as log:
            return list(islice(log, MAX_COMMITS * len(paths)))

    def _fall(self, statement: Statement, good: str, was: Outcome) -> tuple[Change, Commit | None]:
        """The diff that made a statement false, and its commit. It was true at `good`."""
        for _ in range(_MAX_STEPS):
            commit = self._first_to_change(statement, good, was)
            if commit is None:
                break
            now = judge(statement, self._at(commit.id))
            if has_fallen(was, now):
                before = self._at(f"{commit.id}~")
                is_exact = has_fallen(judge(statement, before), now)
                start = before if is_exact else self._at(good)
                return self._change(start, self._at(commit.id)), commit
            if not now or not now.evidence:
                break
            good, was = commit.id, now  # It only moved, so its new file is followed.
        head = self._at(self._head)
        is_uncommitted = not has_fallen(was, judge(statement, head))
        return self._change(head if is_uncommitted else self._at(good), self._today), None

    def _first_to_change(self, statement: Statement, good: str, was: Outcome) -> Commit | None:
        """The first commit after which the evidence, taken alone, no longer says the same."""
        if not was.evidence:
            return None
        path = was.evidence.path
        log = self._log(f"{good}..{self._head}", (path.rstrip("/"),))[::-1]
        keys = self._at(good).tree.keys
        states = [{name: keys[name] for name in keys if name == path or _is_in(name, path)}]
        for _, changes in log:
            state = states[-1] | {name: blob for name, (_, blob) in changes.items()}
            states.append({name: blob for name, blob in state.items() if blob.strip("0")})

        # Reading the line spares a parse of each version. The caller checks the answer.
        if line := self._at(good).line(was.evidence).strip():
            blobs = [state.get(path) for state in states[1:]]
            at = bisect_left(blobs, True, key=lambda blob: line not in self._text(blob))
            if at < len(log):
                return log[at][0]

        def alone(state: dict[str, str]) -> Outcome | None:
            return judge(statement, self._today.at(Tree(self._git, Listing(state, {}, set()))))

        first = alone(states[0])
        if not first or first.support < Support.IN_TESTS:  # It takes more than that one file.
            return self._first_in_whole_trees(statement, [commit for commit, _ in log], was)

        def differs(state: dict[str, str]) -> bool:
            return (now := alone(state)) is None or has_fallen(first, now)

        at = bisect_left(states[1:], True, key=differs)
        return log[at][0] if at < len(log) else None

    def _text(self, blob: str | None) -> str:
        return decode(next(self._git.blobs([blob], MAX_READ)) or b"", "replace") if blob else ""

    def _first_in_whole_trees(
        self, statement: Statement, commits: list[Commit], was: Outcome
    ) -> Commit | None:
        at = bisect_left(
            commits, True, key=lambda c: has_fallen(was, judge(statement, self._at(c.id)))
        )
        return commits[at] if at < len(commits) else None


def _is_in(path: str, folder: str) -> bool:
    return folder.endswith("/") and path.startswith(folder)
