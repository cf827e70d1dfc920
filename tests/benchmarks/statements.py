"""How well `check` and the gate find false lines, on labelled commits and notes.

    python -m tests.benchmarks.statements LABELS CLONES [--only check edits windows] [--show]

LABELS holds three files of one JSON object a line, each with its `repo` (`owner/name`):

- `false-lines.jsonl`: a `page` at a `commit`, its `false` lines (`line`, `kind`, `provable`), and
  `disputed` lines, which count neither way.
- `edits.jsonl`: a `commit`, a `page` as its `parent` had it, and a `label`. With `"by":
  "maintainer-edit"`, `lines` are those that the commit rewrote.
- `windows.jsonl`: consecutive `commits`, and the `sources` to set.

CLONES holds a clone of each repository, as `owner+name`. Its working tree is changed.
"""

import argparse
import json
import subprocess
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from ivar_memory.anchors.cache import SCHEMA
from ivar_memory.repo.config import Settings
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import find_hall
from ivar_memory.repo.log import Commit
from ivar_memory.review.check import check
from ivar_memory.review.replay import replayed
from ivar_memory.staleness.base import Request
from ivar_memory.staleness.diff import Diff
from ivar_memory.storage.sqlite import connect

NOW = datetime.now(UTC)
UNPROVABLE = ("own-words", "list-grew", "list", "prose")


def git(clone, *arguments, **options):
    command = ["git", "-c", "user.name=-", "-c", "user.email=-", "-C", clone, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options).stdout.strip()


def show(options, mark, finding):
    if options.show and (not options.kind or finding.kind in options.kind):
        fix = f" => {finding.fix}" if finding.fix else ""
        since = f" since {finding.since.id[:8]}" if finding.since else ""
        where = f"{finding.path}:{finding.line} {finding.level[:4]} {finding.kind}"
        print(f"  {mark} {where}: {finding.message}{fix}{since}\n      | {finding.page_text[:150]}")


def run_check(clone, rows, options, score):
    for row in rows:
        git(clone, "checkout", "-qf", "--detach", row["commit"])
        found = check(find_hall(str(clone), {}), [str(clone / row["page"])], NOW).findings
        false = {each["line"] for each in row["false"]}
        disputed = {each["line"] if isinstance(each, dict) else each for each in row["disputed"]}
        disproved = {finding.line for finding in found if finding.level == "disproved"}
        score["check: disproved lines"] += len(disproved - disputed)
        score["check: disproved lines that are labelled false"] += len(disproved & false)
        for finding in found:
            show(
                options,
                "+" if finding.line in false else "?" if finding.line in disputed else "-",
                finding,
            )
        for each in row["false"]:
            if each["provable"] and each["kind"] not in UNPROVABLE:
                is_found = any(finding.line == each["line"] for finding in found)
                score["check: provable lines"] += 1
                score["check: provable lines disproved"] += each["line"] in disproved
                score["check: provable lines disproved or suspect"] += is_found
                if options.show and not is_found:
                    print(
                        f"  MISSED {row['page']}:{each['line']} {each['kind']}: {each['why'][:90]}"
                    )


def judged(today, parent, commit, sources, level):
    listed = [{"path": path, "kind": "procedure"} for path in sources]
    diff = today.between(parent, commit, Settings({"sources": listed}))
    return replayed(diff, Commit(commit, "", ""), NOW, [level])


def with_pages_put_back(clone, row):
    """The commit as it would have been, had its author left the page alone."""
    git(clone, "read-tree", row["commit"])
    git(
        clone,
        "update-index",
        "--index-info",
        input=git(clone, "ls-tree", row["parent"], row["page"]) + "\n",
    )
    return git(
        clone,
        "commit-tree",
        git(clone, "write-tree", "--missing-ok"),
        "-p",
        row["parent"],
        "-m",
        "-",
    )


def run_edits(clone, rows, options, score, today):
    for row in rows:
        commit = with_pages_put_back(clone, row)
        result = judged(today, row["parent"], commit, row["sources"], options.level)
        is_blocked, lines = row["page"] in result.blocked[options.level], row.get("lines", ())
        findings = [finding for finding in result.findings if finding.path == row["page"]]
        is_named = any(finding.line in lines for finding in findings)
        if row.get("by") == "maintainer-edit":
            score["edits: fixes"] += 1
            score["edits: fixes where a finding names an edited line"] += is_named
            if row["kind"] not in UNPROVABLE:
                score["edits: provable fixes"] += 1
                score["edits: provable fixes blocked"] += is_blocked
        else:
            score[f"edits: {row['label']}"] += 1
            score[f"edits: {row['label']} blocked"] += is_blocked
        if options.show:
            state = ("blocked" if is_blocked else "passed") + (", named" if is_named else "")
            labels = f"{row['label']} {row.get('kind')} {lines[:8]}"
            print(f" {row['commit'][:8]} {row['page']} {labels}: {state}")
        for finding in findings[:8]:
            show(options, "+" if finding.line in lines else "-", finding)


def run_windows(clone, rows, options, score, today):
    for row in rows:
        for commit in row["commits"]:
            result = judged(today, f"{commit}~", commit, row["sources"], options.level)
            score["windows: commits"] += 1
            score["windows: commits blocked"] += bool(result.blocked[options.level])
            score["windows: pages blocked"] += len(result.blocked[options.level])
            score["windows: suspects"] += sum(each.level == "suspect" for each in result.findings)
            for finding in result.findings:
                if finding.level == "disproved" or options.suspects:
                    show(options, commit[:8], finding)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--only", nargs="+", default=["check", "edits", "windows"])
    parser.add_argument("--repo", default="", help="a part of the repository's name")
    parser.add_argument("--level", default="proven")
    parser.add_argument("--show", action="store_true", help="print the findings")
    parser.add_argument("--kind", nargs="+", help="print only findings of these kinds")
    parser.add_argument("--suspects", action="store_true", help="print those of windows too")
    options, total = parser.parse_args(), Counter()
    for part in options.only:
        file = options.labels / ("false-lines.jsonl" if part == "check" else f"{part}.jsonl")
        rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
        rows = sorted((r for r in rows if options.repo in r["repo"]), key=lambda row: row["repo"])
        for name, own in groupby(rows, lambda row: row["repo"]):
            print(f"{part}: {name}", flush=True)
            clone, score = (options.clones / name.replace("/", "+")).resolve(), Counter()
            if part == "check":
                run_check(clone, own, options, score)
            else:
                with closing(connect(":memory:")) as db:
                    for table in SCHEMA:
                        db.execute(table)
                    request = Request(base="HEAD", committed=True)
                    today = Diff(Git(find_hall(str(clone), {})), request, {}, db)
                    (run_edits if part == "edits" else run_windows)(
                        clone, own, options, score, today
                    )
            print("  ", dict(score))
            total.update(score)
    for label, number in total.items():
        print(f"{number:6} {label}")


if __name__ == "__main__":
    main()
