import pytest

from ivar_memory.review.audit import audit
from tests.features import FILE, PAGE, confirmed, double_timeout, reviewed
from tests.repos import NOW

SETTLE = ("review", "--all", "--confirm", "--stale", "gotcha/timeouts=still_valid")


@pytest.fixture
def paged(pool):
    pool.write(PAGE, "# Timeouts\n\n`Pool.acquire` gives up.\n")
    pool.page("gotcha/waits", "# Waits\n\n`back_off` sleeps.\n")
    pool.commit("Write the pages")
    return pool


def waiting(repo):
    return [each.page.name for each in audit(repo.hall, NOW).stale if each.page.is_waiting]


def drifted(repo, **options):
    return repo.json("query", "timeouts", **options)["hits"][0]["drifted"]


def test_drifted_pages_come_worst_first_with_the_commits_that_did_it(paged):
    double_timeout(paged)
    guilty = paged.commit("Wait twice as long")
    paged.edit(FILE, "def back_off", "def pause")
    paged.commit("Rename")
    waits, timeouts = paged.json("review", "--all")["stale"]
    assert [commit["subject"] for commit in waits["commits"]] == ["Rename"]
    assert [commit["id"] for commit in timeouts["commits"]] == [guilty]
    assert timeouts["since"]["subject"] == "Write the pages"
    assert "Wait twice as long" in paged.run("review", "--all").stdout


def test_editing_a_page_ends_its_drift_and_the_setting_picks_the_rules(paged):
    double_timeout(paged)
    paged.commit()
    paged.configure(stale="broken")
    assert waiting(paged) == []
    paged.configure()
    assert waiting(paged) == ["gotcha/timeouts"]
    paged.edit(PAGE, "gives up", "gives up late")
    assert waiting(paged) == []
    paged.commit()
    assert waiting(paged) == []


def test_one_page_is_settled_alone_until_its_code_changes_again(paged):
    double_timeout(paged)
    paged.edit(FILE, "2**attempt", "3**attempt")
    paged.commit()
    receipt = paged.json(*SETTLE)["receipt"]
    assert waiting(paged) == ["gotcha/waits"]
    paged.commit()
    paged.git("rm", "-q", receipt)
    paged.commit("Prune")
    assert waiting(paged) == ["gotcha/waits"]
    paged.edit(FILE, "* 2", "* 3")
    assert "gotcha/timeouts" in waiting(paged)


def test_settling_drift_is_no_review_of_the_feature_and_outlasts_one(paged):
    double_timeout(paged)
    paged.commit()
    paged.git("switch", "-qc", "feature")
    settled = paged.json(*SETTLE)["receipt"]
    assert reviewed(paged).receipt is None
    own = confirmed(paged).receipt
    paged.json(*SETTLE)
    assert (paged.root / settled).exists()
    assert reviewed(paged).receipt == own


def test_fixing_all_leaves_a_page_whose_other_drift_it_would_hide(paged):
    paged.edit(FILE, "back_off", "wait_longer")
    paged.edit(FILE, "acquire", "take")
    double_timeout(paged)
    paged.commit()
    assert [fix["new"] for fix in paged.json("review", "--all", "--fix")["fixed"]] == [
        "wait_longer"
    ]
    assert waiting(paged) == ["gotcha/timeouts"]
    paged.run(*SETTLE, status=1)


def test_a_shallow_clone_says_what_it_cannot_tell(paged, tmp_path):
    double_timeout(paged)
    paged.commit()
    clone = paged.clone(tmp_path / "clone", "--depth=1")
    report = clone.json("review", "--all")
    assert PAGE in report["untold"]
    assert report["warnings"][0]["code"] == "review.history_cut_short"
    assert drifted(clone) is None
    clone.edit(FILE, "* 2", "* 3")
    assert drifted(clone) is True


def test_hits_and_shown_pages_follow_drift_and_remember_it_without_git(paged):
    assert drifted(paged) is False
    double_timeout(paged)
    assert paged.json("show", "timeouts")["drifted"] is True
    assert "drifted" in paged.run("query", "timeouts").stdout
    assert drifted(paged, env={"PATH": ""}) is True
    paged.run(*SETTLE)
    assert drifted(paged) is False


def test_nothing_has_drifted_before_the_first_commit(pool):
    pool.write(PAGE, "# Timeouts\n\n`Pool.acquire` gives up.\n")
    assert waiting(pool) == []
    assert drifted(pool) is False
