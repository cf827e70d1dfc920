"""A note about some code, and what `check` and the gate say as that code changes."""

from ivar_memory.review.check import check
from tests.features import reviewed, start
from tests.repos import NOW


def today(repo, note, files):
    """What `check` finds in a note that is committed along with these files."""
    for path, content in files.items():
        repo.write(path, content)
    repo.configure(stale="proven")
    start(repo, note)
    return said(check(repo.hall, [], NOW).findings)


def after(repo, note, files, old, new):
    """What is found in a true note once the first file is edited. `check` and the gate agree."""
    assert today(repo, note, files) == []
    repo.edit(next(iter(files)), old, new)
    return found(repo)


def found(repo):
    """What the gate finds in the feature, which `check` must find too once it is committed.

    A line that only shares words with the diff is left out, since `check` has no diff.
    """
    repo.commit()
    findings = said(each for each in reviewed(repo).findings if each.kind != "prose")
    assert said(check(repo.hall, [], NOW).findings) == findings
    return findings


def said(findings):
    return [f"{each.level} {each.kind}: {each.message}" for each in findings]
