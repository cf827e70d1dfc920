import pytest

from ivar_memory.context.cards import card
from ivar_memory.index.database import open_index
from tests.repos import Repo

CI = "jobs:\n  unit-test:\n    run: pytest -x\n    os: linux\n  lint:\n    run: ruff\n"
SETUP = "# Setup\n\n## Install the CLI\n\nRun the installer twice.\n\n## Other\n\nText.\n"


@pytest.fixture
def cited(repo):
    repo.write("ci/ci.yml", CI)
    repo.write("docs/setup.md", SETUP)
    repo.write("src/pool.py", "def acquire():\n    return 1\n")
    repo.page(
        "gotcha/ci",
        "# CI\n\n`ci/ci.yml#jobs.unit-test`, [it](../../setup.md#install-the-cli),\n"
        "`src/pool.py#acquire`, `jobs.lint` and [this](../../../src/pool.py).\n",
    )
    repo.commit()
    repo.git("switch", "-qc", "feature")
    return repo


def reasons(repo):
    return [reason for page in repo.json("review")["stale"] for reason in page["reasons"]]


def codes(repo, **options):
    return [issue["code"] for issue in repo.json("lint", **options)["issues"]]


def line_of_card(repo):
    with open_index(repo.hall) as index:
        return card(repo.hall, index.db, index.db.execute("SELECT id FROM pages").fetchone()[0])[1]


def test_only_the_path_form_anchors_and_related_finds_it(cited):
    anchors = cited.json("show", "ci")["anchors"]
    assert [(a["symbol"], a["line"]) for a in anchors] == [
        ("jobs.unit-test", 2),
        ("install-the-cli", 3),
        ("acquire", 1),
        (None, None),
    ]
    assert cited.json("related", "ci/ci.yml#jobs")["pages"]
    assert not cited.json("related", "ci/ci.yml#jobs.lint")["pages"]


def test_only_a_change_of_value_or_words_needs_a_verdict_which_survives_a_reformat(cited):
    cited.write("ci/ci.yml", "# x\njobs: {lint: 1, unit-test: {os: 'linux', run: pytest -x}}")
    cited.edit("docs/setup.md", "the installer", "the\n*installer*")
    assert reasons(cited) == []
    assert "outdated" not in cited.run("show", "ci").stdout + line_of_card(cited)
    cited.edit("ci/ci.yml", "linux", "mac")
    cited.edit("docs/setup.md", "twice", "once")
    assert [(r["symbol"], r["change"], r["line"]) for r in reasons(cited)] == [
        ("jobs.unit-test", "modified", 2),
        ("install-the-cli", "modified", 5),
    ]
    cited.run("review", "--confirm", "--stale", "ci=still_valid")
    cited.write("ci/ci.yml", CI.replace("linux", "mac"))
    cited.run("gate")


def test_renames_are_told_and_stay_broken_once_committed(cited):
    cited.edit("ci/ci.yml", "unit-test", "tests")
    cited.edit("docs/setup.md", "Install the CLI", "Installing")
    assert [(r["change"], r["now"]["symbol"]) for r in reasons(cited)] == [
        ("renamed", "jobs.tests"),
        ("renamed", "installing"),
    ]
    assert codes(cited) == ["lint.anchor_broken"] * 2
    cited.commit()
    assert codes(cited) == ["lint.anchor_broken"] * 2


def test_mending_the_citation_hides_no_edit(cited):
    cited.edit("ci/ci.yml", "unit-test:\n    run: pytest -x", "tests:\n    run: pytest -q")
    cited.edit("docs/memory/gotcha/ci.md", "unit-test", "tests")
    assert [reason["change"] for reason in reasons(cited)] == ["modified"]


def test_a_file_that_stops_parsing_stands_in_and_is_named_once(cited):
    cited.edit("ci/ci.yml", "os: linux", "os: [linux")
    cited.write("uncited.json", "{")
    review = cited.json("review")
    assert [(r["change"], r["now"]) for r in review["stale"][0]["reasons"]] == [("modified", None)]
    (warning,) = review["warnings"]
    assert "ci/ci.yml" in warning["message"] and "not valid YAML" in warning["message"]
    assert codes(cited) == ["lint.file_unparsed"]


def test_a_missing_grammar_is_said_and_forgotten_once_it_loads(cited, tmp_path):
    (tmp_path / "tree_sitter_python.py").write_text("raise ImportError", encoding="utf-8")
    env = {"PYTHONPATH": str(tmp_path)}
    cited.edit("src/pool.py", "1", "2")
    review = cited.json("review", env=env)
    assert review["stale"] and "python grammar" in review["warnings"][0]["message"]
    assert codes(cited, env=env) == ["lint.file_unparsed"]
    assert codes(cited) == []
    assert [reason["symbol"] for reason in reasons(cited)] == ["acquire"]


def test_what_a_sparse_checkout_left_out_is_not_broken(cited):
    cited.run("show", "ci")
    cited.git("sparse-checkout", "set", "docs")
    assert not (cited.root / "src").exists()
    assert "outdated" not in line_of_card(cited)
    assert codes(cited) == []
    assert cited.json("gate")["stale"] == []


def test_what_went_into_a_submodule_is_not_broken(cited, tmp_path):
    commit = Repo.create(tmp_path / "other").commit()
    cited.git("rm", "-rq", "src")
    (cited.root / "src").mkdir()
    cited.git("update-index", "--add", "--cacheinfo", f"160000,{commit},src")
    cited.git("commit", "-qm", "Split")
    assert codes(cited) == []
    assert cited.json("gate")["stale"] == []
