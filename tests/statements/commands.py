"""Shorthand for asking which commands of a page are false."""

import json

from ivar_memory.review.check import check
from tests.repos import NOW


def package(repo, path="package.json", scripts=(), **fields):
    scripts = scripts if isinstance(scripts, dict) else {name: f"do {name}" for name in scripts}
    repo.write(path, json.dumps({"scripts": scripts, **fields}, indent=2))


def commit_page(repo, text, page="AGENTS.md"):
    repo.write(page, f"# Notes\n\n{text}\n".encode())
    repo.commit()


def findings(repo):
    found = check(repo.hall, [str(repo.root)], NOW).findings
    return [finding for finding in found if finding.kind == "command"]


def disproved(repo):
    return [finding.text for finding in findings(repo) if finding.level == "disproved"]
