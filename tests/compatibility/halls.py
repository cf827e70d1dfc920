"""Halls as earlier releases left them. One that has been released is never edited.

`python -m tests.compatibility.halls NAME FOLDER` makes one with today's formats in a new FOLDER,
whose path its events will hold, and saves it in `stored/NAME`.
"""

import os
import shutil
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from tests.compatibility.tour import Tour
from tests.repos import Repo, scratch_environment

STORED = Path(__file__).with_name("stored")

# Git, linters and agent clients would act on these files under their own names.
_DOT = "dot-"
_NOT_KEPT = (".git", "client", "*.lock", "*-wal", "*-shm", ".claude", ".mcp.json", "CLAUDE.md")
_IDENTITY = ".git/ivar-memory-id"


def save(folder, name):
    tour = Tour(folder)
    tour.fill()
    target, repo = STORED / name, tour.repo
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns(*_NOT_KEPT))
    saved = Repo(target)
    saved.write(f"shop/{_IDENTITY}", repo.read(_IDENTITY))
    for path in repo.git("diff", "--name-only", "--diff-filter=M", "main").splitlines():
        saved.write(f"base/{path}", repo.git("show", f"main:{path}") + "\n")
    saved.write("saved-at.txt", datetime.now(UTC).isoformat() + "\n")
    for path in sorted(target.rglob(".*"), reverse=True):
        path.rename(path.with_name(_DOT + path.name[1:]))


def restore(name, folder):
    """The repository, on its reviewed feature, and the time at which it was saved."""
    repo = Repo.create(folder / "shop")
    copy = Repo(folder)
    for file in filter(Path.is_file, (STORED / name).rglob("*")):
        copy.write(file.relative_to(STORED / name).as_posix().replace(_DOT, "."), file.read_bytes())
    feature = {file.name: repo.read(file.name) for file in (folder / "base").iterdir()}
    shutil.copytree(folder / "base", repo.root, dirs_exist_ok=True)
    repo.git("add", "--", ".", ":!docs/memory/.reviews")
    repo.git("commit", "-qm", "Base")
    repo.git("switch", "-qc", "patience")
    for path, text in feature.items():
        repo.write(path, text)
    repo.commit()
    return repo, datetime.fromisoformat(copy.read("saved-at.txt").strip())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        environment = scratch_environment(Path(home))
        os.environ.clear()
        os.environ.update(environment)
        save(Path(sys.argv[2]), sys.argv[1])
