"""A feature's commits, as its update page."""

from collections.abc import Iterator

from ivar_memory.repo.git import Git
from ivar_memory.staleness.reasons import Review
from ivar_memory.upkeep.suggest.model import Suggestion, escaped, id_of, shortened

_MOST_COMMITS = 40


def updates(git: Git, review: Review) -> Iterator[Suggestion]:
    """One, if the working tree's review misses an update page and there are commits."""
    if not review.merge_base or all(gap.code != "gap.no_update_page" for gap in review.gaps):
        return
    options = ("--no-merges", "--reverse", "--format=%h %s", f"{review.merge_base}..HEAD", "--")
    lines = git.run("rev-list", *options).decode(errors="replace").split("\n")
    commits = [line for line in lines if line and not line.startswith("commit ")]
    subjects = [commit.partition(" ")[2] for commit in commits]
    subjects = [each for each in subjects if each and not each.startswith(("fixup!", "squash!"))]
    if subjects:
        listed = "\n".join(f"- {escaped(subject)}" for subject in subjects[:_MOST_COMMITS])
        if rest := subjects[_MOST_COMMITS:]:
            listed += f"\n- and {len(rest)} more"
        id = id_of("update", review.feature or "", subjects[0])
        evidence = [f"commit {shortened(commit)}" for commit in commits[:5]]
        body = f"## What changed\n\n{listed}"
        yield Suggestion(id, "update", shortened(subjects[0]), body, evidence)
