import os
import sys

import pytest

from ivar_memory.pages.place import Place
from ivar_memory.pages.places import MAX_BYTES, place_of, read_bytes, scan
from ivar_memory.repo.config import Settings

SOURCES = [
    {"path": "docs", "kind": "concept"},
    {"path": "docs/adr/", "kind": "decision"},
    {"path": ".serena/memories", "kind": "concept"},
    {"path": "AGENTS.md", "kind": "procedure", "stale": "broken"},
]
PAGES = {
    "docs/memory/gotcha/pool.md": ("gotcha", "pool"),
    "docs/memory/Decision/Wal.MD": ("decision", "Wal"),
    "docs/guide.md": ("concept", "guide", True),
    "docs/adr/2024/v1.2 é.md": ("decision", "v1.2 é", True),
    ".serena/memories/notes.md": ("concept", "notes", True),
    "AGENTS.md": ("procedure", "AGENTS", True, "broken"),
}
OTHERS = [
    "README.md",
    "docs/memory/README.md",
    "docs/memory/.reviews/a.md",
    "docs/memory/gotcha/.draft.md",
    "docs/memory/gotcha/a.png",
    "docs/memory/gotcha/deep/a.md",
    "docs/memory/notes/a.md",
    "docs/memory/session/a.md",
    "docs/.cache/a.md",
    "docs/node_modules/x/README.md",
    "docs-old/a.md",
]
posix = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


def test_a_path_alone_says_whether_it_is_a_page():
    settings = Settings({"sources": SOURCES})
    for path, rest in PAGES.items():
        assert place_of(path, settings) == Place(path, *rest)
    assert [path for path in OTHERS if place_of(path, settings)] == []


def test_a_scan_finds_the_pages_and_nothing_else(repo):
    repo.configure(sources=[*SOURCES, {"path": "missing", "kind": "concept"}])
    for path in (*PAGES, *OTHERS):
        repo.write(path, "text")
    assert {path: status.st_size for path, status in scan(repo.hall).items()} == dict.fromkeys(
        PAGES, 4
    )


def test_the_whole_repository_can_be_a_source(repo):
    repo.configure(sources=[{"path": ".", "kind": "concept"}])
    paths = {repo.write("a.md", "a"), repo.write("b/c.md", "c")}
    repo.write(".git/d.md", "d")
    assert set(scan(repo.hall)) == paths


@posix
def test_links_are_followed_only_to_markdown_in_the_hall(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/a.md").write_bytes(b"private")
    repo.configure(sources=[{"path": "linked", "kind": "concept"}])
    repo.write(".env", "A=private")
    page = repo.page("gotcha/real", "text")
    links = {
        "linked": tmp_path / "outside",
        "docs/memory/concept": tmp_path / "outside",
        "docs/memory/gotcha/out.md": tmp_path / "outside/a.md",
        "docs/memory/gotcha/env.md": repo.root / ".env",
        "docs/memory/gotcha/self.md": "self.md",
        "docs/memory/gotcha/loop": "..",
        "docs/memory/gotcha/alias.md": "real.md",
    }
    for link, target in links.items():
        (repo.root / link).symlink_to(target)
    os.mkfifo(repo.root / "docs/memory/gotcha/pipe.md")
    assert set(scan(repo.hall)) == {page, "docs/memory/gotcha/alias.md"}
    for name in ("gotcha/out", "gotcha/env", "gotcha/pipe", "concept/a"):
        with pytest.raises(OSError, match=name):
            read_bytes(repo.hall, f"docs/memory/{name}.md")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_skipped(repo):
    repo.page(os.fsdecode(b"gotcha/caf\xe9"), "text")
    assert scan(repo.hall) == {}


def test_reading_stops_just_past_the_limit(repo):
    assert len(read_bytes(repo.hall, repo.page("gotcha/big", b"x" * 10**6))) == MAX_BYTES + 1
