import json
import re
import subprocess

import pytest

from ivar_memory.base.errors import BadInput, EnvironmentFailure
from ivar_memory.staleness.ci import Ci, read_ci
from tests.features import FILE, PAGE, double_timeout, passes, reviewed, start


@pytest.fixture
def origin(pool):
    """A remote whose `feature` outdates a page, with `main` checked out."""
    start(pool, "`Pool.acquire`")
    double_timeout(pool)
    pool.commit()
    pool.git("switch", "-q", "main")
    return pool


def test_the_base_is_the_first_of_flag_target_previous_commit_setting_and_default(origin, tmp_path):
    for name in ("flagged", "target", "configured"):
        origin.git("branch", name)
    clone = origin.clone(tmp_path / "clone")
    clone.git("switch", "-q", "feature")
    assert reviewed(clone).base == "origin/main"
    clone.configure(base="configured")
    assert reviewed(clone).base == "origin/configured"
    previous = clone.git("rev-parse", "HEAD~")
    assert reviewed(clone, ci=Ci(True, None, previous)).base == previous
    assert reviewed(clone, ci=Ci(True, "target", previous)).base == "origin/target"
    assert reviewed(clone, base="flagged", ci=Ci(True, "target")).base == "origin/flagged"


@pytest.mark.parametrize("base", [None, "main"])
def test_on_the_base_branch_the_diff_is_what_is_not_yet_pushed(origin, tmp_path, base):
    clone = origin.clone(tmp_path / "clone")
    assert passes(clone, base=base)
    double_timeout(clone)
    assert not passes(clone, base=base)
    clone.commit()
    assert not passes(clone, base=base)


def test_a_lone_branch_of_any_name_is_its_own_base(origin):
    origin.git("branch", "-D", "feature")
    origin.git("branch", "-m", "trunk")
    double_timeout(origin)
    assert not passes(origin)
    origin.git("switch", "-qc", "other")
    with pytest.raises(EnvironmentFailure, match="no default branch"):
        reviewed(origin)


def test_before_the_first_commit_every_page_is_written(pool):
    pool.write(PAGE, "`Pool.acquire`")
    review = reviewed(pool)
    assert (review.feature, review.merge_base, review.written) == ("main", None, [PAGE])


@pytest.mark.parametrize("name", ["nowhere", "--output=x", "", "main@{99}", "a\nb"])
def test_an_unknown_base_or_feature_is_bad_input(origin, name):
    with pytest.raises(BadInput, match="no branch or commit"):
        reviewed(origin, base=name)
    with pytest.raises(BadInput, match="no branch or commit"):
        reviewed(origin, feature=name)


@pytest.mark.parametrize(
    ("options", "request_"),
    [
        ([], {}),
        ([], {"base": "HEAD~1"}),
        ([], {"ci": Ci(True, "main")}),
        ([], {"ci": Ci(True, None, "1" * 40)}),
        (["--no-single-branch"], {}),
    ],
)
def test_a_shallow_clone_fails_with_the_fix_rather_than_pass(origin, tmp_path, options, request_):
    clone = origin.clone(tmp_path / "clone", "--depth=1", "--branch=feature", *options)
    with pytest.raises(EnvironmentFailure) as failure:
        reviewed(clone, **request_)
    assert "fetch-depth: 0" in failure.value.hint


def test_in_ci_a_found_base_that_is_head_fails_and_a_named_one_does_not(origin):
    with pytest.raises(EnvironmentFailure, match="no diff to judge"):
        passes(origin, ci=Ci(True))
    assert passes(origin, base="HEAD", ci=Ci(True))


def test_what_a_merge_in_progress_brings_from_the_base_is_not_the_features(origin):
    origin.git("switch", "-qc", "other")
    origin.commit()
    origin.git("branch", "-f", "main", "feature")
    origin.git("merge", "-q", "--no-commit", "main")
    assert reviewed(origin).stale == []


@pytest.mark.parametrize(
    ("variables", "event", "expected"),
    [
        ({"CI": "false"}, None, Ci()),
        ({"CI": "true", "GITHUB_BASE_REF": "dev"}, None, Ci(True, "dev")),
        ({"CI": "true", "GITHUB_BASE_REF": ""}, {"before": "abc"}, Ci(True, None, "abc")),
        ({"CI": "true"}, {"before": "0" * 40}, Ci(True)),
        ({"CI": "true"}, {"merge_group": {"base_sha": "abc"}}, Ci(True, None, "abc")),
        ({"GITLAB_CI": "true", "CI_COMMIT_BEFORE_SHA": "abc"}, [], Ci(True, None, "abc")),
    ],
)
def test_ci_variables_name_the_base(tmp_path, variables, event, expected):
    (tmp_path / "event").write_text(json.dumps(event), encoding="utf-8")
    assert read_ci(variables | {"GITHUB_EVENT_PATH": str(tmp_path / "event")}) == expected


@pytest.mark.parametrize("ref", ["tags/main", "tags/origin/main", "remotes/origin/origin/main"])
def test_a_tag_or_branch_named_like_the_base_hides_no_diff(origin, tmp_path, ref):
    clone = origin.clone(tmp_path / "clone", "--branch=feature")
    clone.git("update-ref", f"refs/{ref}", "HEAD")
    assert [passes(clone, base=base) for base in (None, "main", "origin/main")] == [False] * 3


def test_a_tag_named_like_a_merge_in_progress_is_none(origin):
    origin.git("switch", "-q", "feature")
    origin.git("branch", "-f", "main", origin.commit())
    origin.git("reset", "-q", "--hard", "HEAD~")
    origin.git("tag", "MERGE_HEAD", "main")
    assert reviewed(origin).merge_base == origin.git("rev-parse", "HEAD")


@pytest.mark.parametrize("base", ["HEAD", "feature~0", "--output=x", "-"])
def test_the_setting_names_a_branch_and_nothing_else(origin, base):
    origin.git("switch", "-q", "feature")
    origin.configure(base=base)
    with pytest.raises(EnvironmentFailure, match="has no branch"):
        reviewed(origin)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_partial_clone_fails_with_a_fix_that_works(origin, tmp_path, sparse):
    origin.git("config", "uploadpack.allowFilter", "true")
    options = ["--filter=blob:none", "--branch=feature", *["--sparse"] * sparse]
    clone = origin.clone(tmp_path / "clone", *options)
    with pytest.raises(EnvironmentFailure, match="partial clone lacks") as failure:
        passes(clone)
    for command in re.findall("`git (.*)`", failure.value.hint)[: 1 + sparse]:
        clone.git(*command.split())
    assert not passes(clone)


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_amid_a_conflict_only_the_features_own_work_is_judged(origin, operation):
    origin.page("gotcha/release", "`Pool.release`")
    origin.commit()
    origin.edit(FILE, "connection.reset()", "connection.close()")
    origin.write("notes.txt", "ours")
    origin.commit()
    origin.git("switch", "-q", "feature")
    origin.write("notes.txt", "theirs")
    origin.commit()
    assert subprocess.run(["git", operation, "main"], cwd=origin.root).returncode
    assert [page.path for page in reviewed(origin).stale] == [PAGE]
