import pytest

from ivar_memory.base.errors import BadInput
from ivar_memory.review.confirm import confirm
from ivar_memory.staleness.base import Request
from tests.features import FILE, POOL, double_timeout, reviewed, start
from tests.repos import NOW


def lacks_update(review):
    return "gap.no_update_page" in [gap.code for gap in review.gaps]


def test_a_reason_closes_the_gap_for_its_own_feature_and_outlives_confirming_again(repo):
    repo.write(FILE, POOL)
    start(repo, "No citations.")
    double_timeout(repo)
    assert lacks_update(reviewed(repo))
    assert not lacks_update(confirm(repo.hall, Request(), [], NOW, not_required=" A\ntweak "))
    confirm(repo.hall, Request(), [], NOW)
    assert (reviewed(repo).not_required, lacks_update(reviewed(repo))) == ("A tweak", False)
    repo.commit()
    repo.git("switch", "-qc", "stacked")
    assert lacks_update(reviewed(repo))


@pytest.mark.parametrize("reason", ["ghp_" + "a1B2c3D4e5F6" * 3, "long " * 200])
def test_a_reason_that_does_not_belong_in_git_is_refused(repo, reason):
    with pytest.raises(BadInput):
        confirm(repo.hall, Request(), [], NOW, not_required=reason)
    assert not (repo.root / "docs/memory/.reviews").exists()
