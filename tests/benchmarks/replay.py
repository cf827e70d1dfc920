"""Replay real histories through the review, and count what each `memory.stale` setting raises.

    python -m tests.benchmarks.replay LABELS.jsonl OWNER/NAME=CLONE... [--pages FOLDER]...

Each commit is judged against its parent, with the pages as they stood at the parent. A label is
`{"repo", "commit", "page", "label"}`, the label being OUTDATED, RELATED or UNRELATED.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from ivar_memory.review.report import review
from ivar_memory.staleness.base import Request
from ivar_memory.staleness.rules import RULES
from tests.repos import Repo

MODES = ("file", "auto", "evidence", "broken")


def with_old_pages(repo, commit, folders):
    """The commit as it would be had it left the pages alone; None while there are no pages."""
    if not (kept := repo.git("ls-tree", "--name-only", f"{commit}~", "--", *folders).split()):
        return None
    repo.git("read-tree", commit)
    repo.git("rm", "-rqf", "--cached", "--ignore-unmatch", *folders)
    for folder in kept:
        repo.git("read-tree", f"--prefix={folder}/", f"{commit}~:{folder}")
    repo.git("add", "-f", "ivar.json")
    identity = ("-c", "user.name=Replay", "-c", "user.email=replay@example.invalid")
    return repo.git(*identity, "commit-tree", repo.git("write-tree"), "-p", commit + "~", "-m", "-")


def replay(clone, folders, only=None):
    """The reasons raised on each pair of commit and page. `"file"` applies every rule."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["git", "clone", "-qn", clone, scratch], check=True)
        repo = Repo(scratch)
        repo.configure(stale="file", sources=[{"path": f, "kind": "gotcha"} for f in folders])
        commits = only or repo.git("rev-list", "--no-merges", "--min-parents=1", "HEAD").split()
        for commit in commits:
            if staged := with_old_pages(repo, commit, folders):
                found = review(repo.hall, Request(staged, f"{commit}~"), datetime.now(UTC))
                yield from (((commit, page.path), page.reasons) for page in found.stale)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("clones", nargs="+", metavar="OWNER/NAME=CLONE")
    parser.add_argument("--pages", action="append", metavar="FOLDER")
    parser.add_argument("--labelled", action="store_true", help="replay labelled commits only")
    parser.add_argument("--dump", type=Path, help="write every alarm here, as JSON")
    options = parser.parse_args()
    folders = options.pages or ["docs/solutions", "docs/patterns"]
    clones = dict(clone.split("=", 1) for clone in options.clones)
    rows = map(json.loads, options.labels.read_text(encoding="utf-8").splitlines())
    rows = [row for row in rows if row["repo"] in clones]
    labels = {(row["commit"], row["page"]): row["label"] for row in rows}

    raised = {}
    for name, clone in clones.items():
        labelled = sorted({row["commit"] for row in rows if row["repo"] == name})
        raised.update(replay(clone, folders, labelled if options.labelled else None))
    if options.dump:
        alarms = [[*pair, labels.get(pair), reasons] for pair, reasons in raised.items()]
        options.dump.write_text(json.dumps(alarms), encoding="utf-8")

    totals = Counter(labels.values())
    alarms = {
        mode: [pair for pair, found in raised.items() if RULES[mode] & {r.rule for r in found}]
        for mode in MODES
    }
    print("setting   alarms  fewer", *(f"{label.lower():>10}" for label in sorted(totals)))
    for mode, pairs in alarms.items():
        caught = Counter(map(labels.get, pairs))
        shares = (f"{caught[label]} of {totals[label]}".rjust(10) for label in sorted(totals))
        fewer = 1 - len(pairs) / max(len(alarms["file"]), 1)
        print(f"{mode:9} {len(pairs):6} {fewer:6.0%}", *shares)


if __name__ == "__main__":
    main()
