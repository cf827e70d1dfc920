"""Whether a base holds all of a feature's work, however it got there."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.repo.git import Git

_MAX_CANDIDATES = 200


class Merge(NamedTuple):
    commit: str  # A commit of the base that holds the whole feature.
    start: str  # Where the feature left the base. After a fast-forward, its own tip.


def find_merge(git: Git, tip: str, base: str) -> Merge | None:
    """Return where `base` took the feature in, or None if it has not.

    A squash or a rebase is recognized by content: merging the feature would change nothing. Patch
    ids would not do, since they ignore indentation and change with the lines nearby.
    """
    start = git.ask("merge-base", base, tip)
    if start is None:
        return None
    if start == tip:
        descendants = git.run(
            "rev-list", "--first-parent", "--ancestry-path", f"{tip}..{base}"
        ).split()
        commit = descendants[-1].decode() if descendants else tip
        return Merge(commit, (descendants and git.ask("merge-base", f"{commit}^", tip)) or tip)
    paths = set(git.changed_between(start, tip))
    if not paths:  # Commits that undo each other leave no trace to look for.
        return None
    tried = [*islice(_candidates(git, start, base, paths), _MAX_CANDIDATES), base]
    return next(
        (Merge(one, start) for one in tried if _contains_feature(git, one, tip, paths)), None
    )


def _candidates(git: Git, start: str, base: str, paths: set[str]) -> Iterator[str]:
    """Yield commits that touch the feature's files, from the first by which all were touched."""
    commits = git.run("rev-list", "--reverse", "--topo-order", f"{start}..{base}").decode().split()
    output = git.run("diff-tree", "--stdin", "-r", "-z", "--name-only", lines=commits)
    known, untouched = set(commits), set(paths)
    commit = None
    for word in output.decode(errors="replace").split("\0"):
        if word in known:
            commit = word
        elif word in paths:
            untouched.discard(word)
            if commit and not untouched:
                yield commit
                commit = None


def _contains_feature(git: Git, commit: str, tip: str, paths: set[str]) -> bool:
    if paths.isdisjoint(git.changed_between(commit, tip)):
        return True
    try:
        merged = git.ask("merge-tree", "--write-tree", commit, tip)
    except EnvironmentFailure:  # Before git 2.38, equal files are the only proof.
        return False
    return merged == git.ask("rev-parse", f"{commit}^{{tree}}")
