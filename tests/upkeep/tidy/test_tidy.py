import os

import pytest

from ivar_memory.base.errors import BadInput
from ivar_memory.sessions.recording import record
from ivar_memory.storage.events import QUERIED, RECALLED
from ivar_memory.upkeep.tidy.rename import rename, supersede
from tests.repos import NOW

TEXT = "The pool gives up after one timeout, so raise the limit before you add more workers to it."


def test_tidy_lists_what_is_dead_or_doubled_and_merges_only_equal_memories(repo):
    repo.write("old.py", "")
    repo.commit()
    (repo.root / "old.py").unlink()
    one = repo.page("gotcha/one", f"# One\n\n{TEXT}")
    two = repo.page("gotcha/two", f"# Two\n\n{TEXT.replace('more', 'further')}")
    gone = repo.page("concept/gone", "`old.py` held the pool and every one of its many limits.")
    expired = repo.page("concept/expired", f"---\nexpires_at: 2020-01-01\n---\n{TEXT}")
    record(repo.hall, RECALLED, one, NOW)
    repo.configure()
    for query in ("Kafka lag", "kafka  lag"):
        assert repo.json("query", query)["observations"] == []
    for query in ("once", "timeout", "timeout"):
        record(repo.hall, QUERIED, query, NOW, data={"hits": 0})
    facts = ("Use the tabs, not spaces", "use tabs not spaces!", "Use spaces, not tabs")
    facts += ("Keep a != b", "Keep a = b", "Run the cp -R", "Run cp -r")
    ids = [repo.json("remember", fact)["id"] for fact in facts]

    found = repo.json("tidy")
    assert [twins["pages"] for twins in found["duplicates"]] == [[one, two]]
    assert (found["expired"], found["anchors_gone"]) == ([expired], [gone])
    assert found["never_recalled"] == [gone, two]
    assert found["unanswered"] == [{"query": "kafka lag", "times": 2}]
    assert found["merged_memories"] == [{"kept": ids[0], "removed": [ids[1]]}]
    assert [each["id"] for each in repo.json("remember", "--list")["memories"]] == [
        ids[0],
        *ids[2:],
    ]
    assert repo.json("status")["recalls"] == {one: 1}

    assert repo.json("tidy", "supersede", "one", "two")["changed"] == [two]
    assert repo.json("tidy", "supersede", "one", "two")["changed"] == []
    repo.run("tidy", "supersede", "two", "one", status=2)
    assert repo.json("tidy")["duplicates"] == []


def test_renaming_rewrites_every_link_and_no_other_byte(repo):
    repo.page("gotcha/pool", "# Pool\n\nSee [[pool]].")
    repo.page("gotcha/pool-size", "# Size")
    linking = (
        "\ufeff---\r\nrelations:\r\n  - {type: refines, target: gotcha/NAME}\r\n---\r\n"
        "The pool: [[NAME|a pool]], [[gotcha/NAME#fix]], [[pool-size]],\r\n"
        "[x](../gotcha/NAME.md#a),\r\n"
        "[y][ref] and `pool`.\r\n\r\n```\r\n[[pool]]\r\n```\r\n\r\n[ref]: ../gotcha/NAME.md\r\n"
    )
    other = repo.page("concept/other", linking.replace("NAME", "pool").encode())
    repo.run("tidy", "rename", "gotcha/pool", "pool-size", status=2)
    renamed = repo.json("tidy", "rename", "gotcha/pool", "lender")["path"]
    assert repo.read(other) == linking.replace("NAME", "lender")
    assert repo.read(renamed) == "# Pool\n\nSee [[lender]]."
    repo.run("lint", "--strict")


def test_renaming_leaves_what_only_looks_like_the_link(repo):
    repo.page("gotcha/pool", "# Pool")
    repo.page("gotcha/pool-size", "# Size")
    text = "[[NAME]] [[NAME.md]] [[pool size]] `[[pool]]` ~~[[pool]]~~ [a](../gotcha/NAME)"
    other = repo.page("concept/other", text.replace("NAME", "pool"))
    rename(repo.hall, "pool", "lender", NOW)
    assert repo.read(other) == text.replace("NAME", "lender")


def test_a_page_moves_to_another_kind_and_a_killed_move_can_be_repeated(repo, monkeypatch):
    repo.page("product/001-login", "# Login")
    repo.page("concept/near", "[[pool]] [[gotcha/pool]] [a](../gotcha/pool.md#b) [[cache]]")
    repo.page("gotcha/004-cache", "[a](Pool.md)")
    repo.page("gotcha/pool", "---\nKind: gotcha # why\n---\n[a](004-cache.md) [me](pool.md)")
    with monkeypatch.context() as killed, pytest.raises(TypeError):
        killed.setattr(os, "rename", None)
        rename(repo.hall, "pool", "product/cache", NOW)
    assert repo.read(rename(repo.hall, "gotcha/pool", "product/cache", NOW).path) == (
        "---\nkind: product # why\n---\n[a](../gotcha/004-cache.md) [me](../product/002-cache.md)"
    )
    assert repo.read("docs/memory/concept/near.md") == (
        "[[002-cache]] [[product/002-cache]] [a](../product/002-cache.md#b) [[004-cache]]"
    )
    assert repo.read("docs/memory/gotcha/004-cache.md") == "[a](../product/002-cache.md)"


@pytest.mark.parametrize(
    ("name", "new_name", "code"),
    [
        ("first", "gotcha/first", "page.append_only"),
        ("pool", "../pool", "lint.kind_unknown"),
        ("pool", "com¹", "page.slug_invalid"),
        ("pool", "a:b", "page.slug_invalid"),
        ("pool", "lender", "page.invalid"),
        ("AGENTS", "rules", "usage.invalid"),
    ],
)
def test_a_refused_rename_changes_nothing(repo, name, new_name, code):
    repo.configure(sources=[{"path": repo.write("AGENTS.md", "[[pool]]"), "kind": "concept"}])
    repo.page("update/001-first", "[[pool]]")
    repo.page("gotcha/pool", "# Pool")
    repo.page("gotcha/too-large", "[[pool]]" + " " * 2**18)
    repo.commit()
    with pytest.raises(BadInput) as refusal:
        rename(repo.hall, name, new_name, NOW)
    assert (refusal.value.code, repo.git("status", "--porcelain")) == (code, "")


def test_superseding_drops_no_relation_that_it_cannot_read(repo):
    repo.page("gotcha/old", "# Old")
    repo.page("gotcha/new", "---\nRelations: [gotcha/other]\n---\n")
    with pytest.raises(BadInput, match="would be lost"):
        supersede(repo.hall, "old", "new", NOW)
