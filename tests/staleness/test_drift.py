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


def test_editing_a_line_ends_its_drift_and_the_setting_picks_the_rules(paged):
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


def test_fixing_all_mends_every_page_and_hides_no_other_drift(paged):
    paged.edit(FILE, "back_off", "wait_longer")
    paged.edit(FILE, "acquire", "take")
    double_timeout(paged)
    paged.commit()
    paged.run(*SETTLE, status=1)
    fixed = paged.json("review", "--all", "--fix")["fixed"]
    assert [fix["new"] for fix in fixed] == ["Pool.take", "wait_longer"]
    assert waiting(paged) == ["gotcha/timeouts"]
    paged.commit()
    assert waiting(paged) == ["gotcha/timeouts"]


LONG = """\
# Timeouts

* `Pool.acquire` gives up when it has
  waited for _too_ long.

|Name|Does|
|-|-|
|`back_off`|counts|
"""
FORMATTED = """\
Timeouts
========

1. `Pool.acquire` gives
   up when it has waited for *too* long.

| Name       | Does   |
| ---------- | ------ |
| `back_off` | counts |
"""


@pytest.fixture
def long(pool):
    pool.write(PAGE, LONG)
    pool.commit("Write the page")
    double_timeout(pool)
    pool.edit(FILE, "2**attempt", "3**attempt")
    pool.commit()
    return pool


def caught(repo):
    pages = (each.page for each in audit(repo.hall, NOW).stale if each.page.is_waiting)
    return [(reason.page_line, reason.anchor) for page in pages for reason in page.reasons]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PAGE, FORMATTED),
        (PAGE, LONG.replace("\n", "\r\n")),
        (PAGE, f"{LONG}\nAnother remark on `Pool.acquire`.\n"),
        ("docs/memory/concept/limits.md", f"{LONG}\nAnother remark.\n"),
    ],
)
def test_a_formatter_a_move_or_an_edit_elsewhere_clears_nothing(long, path, text):
    assert drifted(long) is True
    (long.root / PAGE).unlink()
    long.write(path, text)
    for _ in ("before it is committed", "and after"):
        assert [anchor for _, anchor in caught(long)] == ["Pool.acquire", "back_off"]
        assert audit(long.hall, NOW).stale[0].since.subject == "Write the page"
        assert drifted(long) is True
        long.commit()


@pytest.mark.parametrize("edit", ["gives up late when it has", "gives up"])
def test_an_edit_renews_its_own_line_alone_even_once_lines_are_joined(long, edit):
    long.edit(PAGE, "gives up when it has", edit)
    assert caught(long) == [(8, "back_off")]
    long.commit()
    long.write(PAGE, " ".join((long.root / PAGE).read_text(encoding="utf-8").split()[2:]))
    long.commit()
    assert caught(long) == [(1, "back_off")]


def test_a_quote_is_as_old_as_its_own_line(pool):
    pool.write(PAGE, f"# Timeouts\n\nSee `{FILE}`.\n\nIt has `MAX_RETRIES = 5`.\n")
    pool.commit()
    pool.edit(FILE, "= 5", "= 7")
    pool.edit(PAGE, "See", "Read")
    pool.commit()
    assert {line for line, _ in caught(pool)} == {5}
    pool.edit(PAGE, "= 5", "= 7")
    assert caught(pool) == []


def test_a_citation_written_before_its_code_counts_from_a_later_edit_of_the_page(pool):
    pool.write(PAGE, "# Timeouts\n\n`lend_out()` waits.\n")
    pool.commit()
    pool.write("loans.py", "def lend_out():\n    return 1\n")
    pool.edit(PAGE, "# Timeouts", "# On timeouts")
    pool.commit()
    pool.edit("loans.py", "1", "2")
    assert caught(pool) == [(3, "lend_out()")]


def test_a_line_that_a_deleted_page_had_too_is_as_old_as_its_own_page(long):
    (long.root / PAGE).unlink()
    long.page("gotcha/new", "# New\n\nMostly new.\n\n* `Pool.acquire` gives up when it has\n")
    long.commit()
    assert caught(long) == []


def test_a_merge_of_two_edits_of_a_page_renews_no_line(pool):
    pool.write(PAGE, LONG)
    pool.commit()
    pool.git("switch", "-qc", "side")
    pool.write(PAGE, f"{LONG}\n`Pool.release` resets.\n")
    pool.commit()
    pool.edit(FILE, "reset()", "clear()")
    pool.commit()
    pool.git("switch", "-q", "main")
    pool.edit(PAGE, "# Timeouts", "# On timeouts")
    pool.commit()
    pool.git("merge", "-q", "--no-edit", "side")
    assert caught(pool) == [(10, "Pool.release")]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_verdict_survives_edits_elsewhere_on_the_page(long, is_committed):
    long.edit(PAGE, "# Timeouts", "# On timeouts")
    receipt = long.json(*SETTLE)["receipt"]
    if is_committed:
        long.commit()
        long.git("rm", "-q", receipt)
    long.edit(PAGE, "# On timeouts", "# About timeouts")
    assert (caught(long), drifted(long)) == ([], False)
    long.commit()
    assert (caught(long), drifted(long)) == ([], False)
    long.edit(FILE, "* 2", "* 3")
    # A verdict on a text that no commit has cannot date its lines, so it lapses as a whole.
    assert caught(long) == [(3, "Pool.acquire"), *([] if is_committed else [(8, "back_off")])]


def test_when_proven_a_page_drifts_by_a_false_line_alone_until_it_is_overruled(pool):
    pool.configure(stale="proven")
    pool.write("app.py", 'import os\n\nos.environ["POOL_SIZE_LIMIT"]\n')
    pool.write(PAGE, "# Timeouts\n\n`Pool.acquire` gives up.\n\nSet `POOL_SIZE_LIMIT`.\n")
    pool.commit("Write the page")
    double_timeout(pool)
    assert (caught(pool), drifted(pool)) == ([], False)
    pool.write("app.py", "import os\n")
    guilty = pool.commit()
    report = pool.json("review", "--all")
    assert [(each["line"], each["level"]) for each in report["findings"]] == [(5, "disproved")]
    assert [commit["id"] for commit in report["stale"][0]["commits"]] == [guilty]
    assert report["stale"][0]["since"]["subject"] == "Write the page"
    assert (caught(pool), drifted(pool)) == ([(5, "POOL_SIZE_LIMIT")], True)
    pool.run("check", status=1)
    pool.run(*SETTLE)
    pool.run("check")
    assert (caught(pool), drifted(pool)) == ([], False)
    pool.edit(FILE, "acquire", "take")
    pool.run(*SETTLE, status=1)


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
