"""Shorthand for what `check` and the gate find on one note."""

from ivar_memory.review.check import check
from ivar_memory.review.gate import gate
from ivar_memory.staleness.base import Request
from tests.repos import NOW

NOTE = "AGENTS.md"


def commit_note(repo, text, path=NOTE):
    """Commit everything with this note, which the gate then watches at the level "proven"."""
    repo.write(path, f"# Notes\n\n{text}\n".encode())
    repo.configure(sources=[{"path": path, "kind": "procedure", "stale": "proven"}])
    return repo.commit()


def checked(repo):
    return check(repo.hall, [], NOW).findings


def gated(repo):
    return gate(repo.hall, Request(), NOW).review.findings


def disproved(findings):
    return [(each.kind, each.text, each.fix) for each in findings if each.level == "disproved"]


def broken_by_change(repo):
    """What the uncommitted change disproves. `check` must agree, before and after its commit."""
    found = disproved(gated(repo))
    assert gate(repo.hall, Request(), NOW).ok == (not found)
    assert disproved(checked(repo)) == found
    commit = repo.commit("The change")
    later = checked(repo)
    assert disproved(later) == found
    assert all(each.since.id == commit for each in later if each.level == "disproved")
    return found
