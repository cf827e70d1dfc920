import pytest

from ivar_memory.base.errors import BadInput
from ivar_memory.index.database import open_index
from ivar_memory.search.show import show_page
from tests.repos import NOW
from tests.search.asking import POOL


def show(repo, name, folder=""):
    with open_index(repo.hall) as index:
        return show_page(index, name, NOW, str(repo.root / folder))


def test_a_page_answers_to_each_of_its_names(repo):
    path = repo.page("gotcha/pool", "---\ntags: [db]\n---\n# Pool\n\nText.\n")
    for name in (path, "gotcha/pool", "pool", "../gotcha/pool.md", str(repo.root / path)):
        shown = show(repo, name, "docs/memory/concept")
        assert (shown.path, shown.tags, shown.body) == (path, ("db",), "# Pool\n\nText.\n")
    with pytest.raises(BadInput, match="no page is named"):
        show(repo, "../../ivar.json")


def test_backlinks_come_from_wiki_links_markdown_links_and_relations(repo):
    repo.page("gotcha/pool", "Itself: [[pool]].")
    linking = [
        repo.page("concept/a", "[[pool]] and [[gotcha/pool|again]]"),
        repo.page("concept/b", "[there](../gotcha/pool.md#fix)"),
        repo.page("concept/c", "---\nrelations: [{type: supersedes, target: gotcha/pool}]\n---\n"),
    ]
    repo.page("concept/d", "[[a]] `[[pool]]` [no](pool.md)")
    shown = show(repo, "pool")
    assert (shown.backlinks, shown.superseded_by) == (linking, linking[2])


def test_anchors_are_checked_against_the_working_tree_each_time(repo):
    repo.page("gotcha/pool", "`Pool.acquire`")
    assert show(repo, "pool").anchors == []
    repo.write("pool.py", POOL)
    assert [anchor.path for anchor in show(repo, "pool").anchors] == ["pool.py"]
