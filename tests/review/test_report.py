import os

import pytest

from tests.features import FILE, PAGE, double_timeout, passes, reviewed, start

SUCCESSOR = "---\nrelations:\n  - {type: supersedes, target: gotcha/timeouts}\n---\n# Waiting\n"


def test_a_page_that_the_feature_added_needs_no_verdict(pool):
    start(pool, "Nothing.")
    double_timeout(pool)
    added = pool.page("gotcha/doubling", "`Pool.acquire` waits twice as long.")
    review = reviewed(pool)
    assert (review.written, review.stale, review.nearby) == ([added], [], [])


def test_an_update_page_needs_no_verdict(pool):
    update = pool.page("update/001-pool", "Added `Pool.acquire`.")
    start(pool, "")
    double_timeout(pool)
    review = reviewed(pool)
    assert (review.stale, review.nearby) == ([], [update])


@pytest.mark.parametrize(
    "retire",
    [
        lambda repo: (repo.root / PAGE).unlink(),
        lambda repo: repo.edit(PAGE, "# Timeouts", "---\nexpires_at: 2020-01-01\n---\n# Timeouts"),
        lambda repo: repo.page("gotcha/waiting", SUCCESSOR),
    ],
    ids=["deleted", "expired", "superseded"],
)
def test_a_retired_page_is_listed_once_and_needs_no_verdict(pool, retire):
    start(pool, "`Pool.acquire`")
    double_timeout(pool)
    retire(pool)
    review = reviewed(pool)
    assert (review.retired, review.stale) == ([PAGE], [])
    pool.commit()
    assert reviewed(pool, base="HEAD").retired == []


def test_dropping_a_source_retires_its_pages_and_is_reported(pool):
    pool.configure(sources=[{"path": "notes", "kind": "concept"}])
    note = pool.write("notes/pool.md", "`Pool.acquire`")
    start(pool, "")
    pool.configure()
    review = reviewed(pool)
    assert review.retired == [note]
    assert [warning.code for warning in review.warnings] == ["review.settings_changed"]


def test_an_anchor_that_was_already_broken_is_listed_and_never_blocks(pool):
    pool.commit()
    pool.edit(FILE, "MAX_RETRIES = 5", "")
    start(pool, "`MAX_RETRIES`")
    double_timeout(pool)
    (page,) = reviewed(pool).stale
    assert (page.needs_verdict, page.reasons[0].change) == (False, "already_broken")
    assert passes(pool)


def test_a_change_of_code_without_an_update_page_is_a_gap_that_never_blocks(pool):
    start(pool, "Nothing.")
    pool.edit(PAGE, "Nothing", "Little")
    assert reviewed(pool).gaps == []
    double_timeout(pool)
    assert [gap.code for gap in reviewed(pool).gaps] == ["gap.no_update_page"]
    assert passes(pool)
    pool.page("update/001-doubling", "# Doubled")
    assert reviewed(pool).gaps == []


def test_a_named_branch_is_judged_by_its_own_pages_and_settings(pool):
    start(pool, "`Pool.acquire`")
    double_timeout(pool)
    pool.commit()
    pool.git("switch", "-q", "main")
    pool.configure(stale="broken")
    pool.write(PAGE, "Cites nothing here.")
    review = reviewed(pool, feature="feature")
    assert (review.feature, [page.path for page in review.stale]) == ("feature", [PAGE])


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_the_report_says_when_the_pages_lie_behind_a_link(pool):
    pool.write("site/memory/gotcha/timeouts.md", "`Pool.acquire`")
    (pool.root / "docs").symlink_to("site")
    assert [warning.code for warning in reviewed(pool).warnings] == ["review.pages_unseen"]
