import os
import random
import shutil
import sys

import pytest

from ivar_memory.index.kept_open import KeptIndex


@pytest.fixture
def titles(repo):
    kept = KeptIndex()
    yield lambda: sorted(
        title for (title,) in kept.current(repo.hall).db.execute("SELECT title FROM pages")
    )
    kept.close()


def test_every_change_to_the_pages_shows_in_the_next_request(repo, titles):
    chance, memory, pages = random.Random(0), repo.root / "docs/memory", {}
    for step in range(150):
        name = f"{chance.choice(['gotcha', 'concept'])}/{chance.choice('abc')}"
        match chance.choice(["write", "write", "write", "delete", "clear", "move away", "wait"]):
            case "write":
                pages[name] = f"T{step:03}"
                repo.page(name, f"# {pages[name]}\n")
            case "delete" if pages.pop(name, None):
                (memory / f"{name}.md").unlink()
            case "clear" if pages:
                shutil.rmtree(memory)
                pages = {}
            case "move away" if pages:
                memory.parent.rename(repo.root / f"old{step}")
                pages = {}
        assert titles() == sorted(pages.values())


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_edit_under_another_name_shows_in_the_next_request(repo, titles, link):
    repo.write("notes/real.md", "# Before\n")
    (repo.root / "docs/memory/gotcha").mkdir(parents=True)
    link(repo.root / "notes/real.md", repo.root / "docs/memory/gotcha/linked.md")
    assert titles() == titles() == ["Before"]
    repo.write("notes/real.md", "# After\n")
    assert titles() == ["After"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows deletes no open file")
def test_an_index_that_was_deleted_is_made_again(repo, titles):
    repo.page("gotcha/one", "# One\n")
    titles()
    shutil.rmtree(repo.root / ".ivar")
    assert titles() == ["One"]
    assert (repo.root / ".ivar/index.db").exists()
