import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from ivar_memory.index.database import open_index
from ivar_memory.search.query import Filters, search
from ivar_memory.search.semantic.build import embed_pages
from ivar_memory.search.semantic.vectors import MAX_NEW_PAGES
from ivar_memory.upkeep.checks.content import semantic_search
from tests.repos import NOW

FLEET = "docs/memory/gotcha/fleet.md"


@pytest.fixture
def repo(repo):
    repo.configure(semantic=True)
    repo.page("gotcha/fleet", "# Fleet\n\nSome notes.\n\n## Parking\n\nLeave the car outside.\n")
    repo.page("decision/clinic", "# Clinic\n\nAsk a doctor first.\n")
    return repo


@pytest.fixture
def ready(repo, model):
    embed_pages(repo.hall, str(model))
    return repo


def hits(repo, text, **filters):
    with open_index(repo.hall) as index:
        return search(index, text, NOW, Filters(**filters), explain=True).hits


def paths(repo, text, **filters):
    return [hit.path for hit in hits(repo, text, **filters)]


def codes(repo):
    return [finding.code for finding in semantic_search(repo.hall)]


def test_a_page_that_shares_no_word_is_found_at_its_nearest_section(ready):
    (hit,) = hits(ready, "automobile")
    assert (hit.path, hit.section, hit.snippet) == (FLEET, "Parking", "Leave the car outside.")
    assert hit.explain.parts["meaning"] == hit.score == 0.5


def test_words_and_meaning_count_half_each(ready):
    (blended,) = hits(ready, "car")
    ready.configure()
    (plain,) = hits(ready, "car")
    assert blended.score == pytest.approx((plain.score + 1) / 2, abs=1e-3)


@pytest.mark.parametrize("text", ["zzqx wvvk", "", "ocean", "=>", "qq " * 40_000], ids=len)
def test_nonsense_finds_nothing(ready, text):
    assert paths(ready, text) == []


def test_filters_and_superseding_apply_to_pages_found_by_meaning(ready):
    assert paths(ready, "automobile", kinds=["decision"]) == []
    relation = "relations:\n  - {type: supersedes, target: gotcha/fleet}"
    ready.page("gotcha/walk", f"---\n{relation}\n---\n# Walk\n\nGo on foot.\n")
    assert paths(ready, "automobile") == ["docs/memory/gotcha/walk.md", FLEET]


def test_the_tokenizers_own_limit_does_not_cut_a_page_short(ready):
    ready.page("concept/long", "# Long\n\n" + "filler " * 200 + "money\n")
    assert paths(ready, "cash") == ["docs/memory/concept/long.md"]


def test_a_query_embeds_a_few_new_pages_and_doctor_counts_the_rest(ready):
    for number in range(2 * MAX_NEW_PAGES + 1):
        ready.page(f"concept/p{number}", f"# Page {number}\n\nThe sea.\n")
    assert codes(ready) == ["semantic.behind"]
    assert paths(ready, "ocean")
    assert embed_pages(ready.hall).new == MAX_NEW_PAGES + 1
    assert codes(ready) == []


def test_an_interrupted_run_keeps_what_it_did_through_a_rebuild(repo, model):
    def interrupted(keys):
        yield keys[0]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed_pages(repo.hall, str(model), interrupted)
    assert repo.json("reindex")["semantic"] == {"model": str(model), "vectors": 2, "new": 1}


def test_a_warm_process_reads_neither_the_model_nor_the_vectors_again(ready, model):
    assert paths(ready, "automobile") == [FLEET]
    shutil.rmtree(model)
    (ready.root / ".ivar/vectors.db").write_bytes(b"damaged" * 1000)
    assert paths(ready, "vehicle") == [FLEET]


def test_damaged_vectors_are_said_once_and_made_again(ready, capsys):
    (ready.root / ".ivar/vectors.db").write_bytes(b"damaged" * 1000)
    assert paths(ready, "parking") == paths(ready, "car") == [FLEET]
    assert capsys.readouterr().err.count("by words alone") == 1
    assert codes(ready) == ["semantic.vectors_damaged"]
    assert embed_pages(ready.hall).new == 2


def test_vectors_that_are_a_view_are_not_read(ready):
    with closing(sqlite3.connect(ready.root / ".ivar/vectors.db")) as db:
        db.executescript(
            """DROP TABLE vectors; CREATE VIEW vectors AS WITH RECURSIVE n(model, key, vector) AS
            (SELECT 1, 1, 1 UNION ALL SELECT model + 1, 1, 1 FROM n) SELECT * FROM n"""
        )
    assert codes(ready) == ["semantic.vectors_damaged"]
    assert embed_pages(ready.hall).new == 2


@pytest.mark.parametrize("record", [b"", b'{"seal', b"[]", b"[" * 60_000], ids=len)
def test_a_garbled_choice_is_none(ready, record):
    (ready.root / ".ivar/model.json").write_bytes(record)
    assert paths(ready, "car") == [FLEET]
    assert codes(ready) == ["semantic.no_model"]


@pytest.mark.skipif(os.name == "nt", reason="making links needs a privilege")
@pytest.mark.parametrize("name", ["model.json", "vectors.db"])
def test_nothing_is_read_through_a_link(ready, tmp_path, name, capsys):
    file = ready.root / ".ivar" / name
    file.symlink_to(file.rename(tmp_path / name))
    assert paths(ready, "automobile") == []
    assert "symbolic link" in capsys.readouterr().err


def test_without_a_model_search_says_so_once_and_goes_on(repo):
    first, second = repo.run("query", "car"), repo.run("query", "car")
    assert FLEET in first.stdout and FLEET in second.stdout
    assert "by words alone" in first.stderr and second.stderr == ""


def test_without_the_extra_the_fix_is_named(repo, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert paths(repo, "car") == [FLEET]
    assert "[semantic]" in capsys.readouterr().err
    assert codes(repo) == ["semantic.not_installed"]


def test_only_reindex_downloads_and_it_mends_half_a_model(repo, hub, tmp_path):
    env, requests = hub
    assert repo.json("reindex", env=env)["semantic"]["new"] == 2
    (weights,) = (tmp_path / "cache").rglob("snapshots/*/onnx/model.onnx")
    weights.resolve().chmod(0o600)
    weights.write_bytes(weights.read_bytes()[:50])
    requests.clear()
    assert "by words alone" in repo.run("query", "car", env=env).stderr
    assert requests == []
    assert repo.json("reindex", env=env)["semantic"]["new"] == 0
    assert FLEET in repo.run("query", "automobile", env=env).stdout


def test_a_damaged_folder_is_named_and_the_last_model_stays(ready, model, tmp_path):
    other = shutil.copytree(model, tmp_path / "other")
    (other / "onnx/model.onnx").write_bytes(b"half")
    error = ready.json("reindex", env={"IVAR_MEMORY_MODEL": "../other"}, status=3)["error"]
    assert error["code"] == "semantic.model_damaged" and str(other) in error["message"]
    assert paths(ready, "automobile") == [FLEET]


def test_a_choice_that_came_with_a_clone_is_ignored(ready, tmp_path):
    ready.git("add", "-f", ".ivar/model.json", ".ivar/vectors.db")
    ready.commit()
    clone = ready.clone(tmp_path / "clone")
    assert paths(clone, "automobile") == []
    assert codes(clone) == ["semantic.no_model"]


def test_with_the_setting_off_nothing_is_imported_and_a_model_is_refused(repo):
    repo.configure()
    imports = repo.run("query", "car", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "search.query" in imports and "semantic" not in imports and "numpy" not in imports
    assert "memory.semantic" in repo.run("reindex", "--model", "a/b", status=2).stderr
