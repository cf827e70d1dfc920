import pytest

from ivar_memory.base.errors import BadInput
from ivar_memory.index.database import open_index
from ivar_memory.search.related import pages_citing
from tests.repos import NOW, Repo
from tests.search.asking import POOL, slugs

IN_POOL = ["class", "file", "method", "stats"]


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("related") / "repo")
    repo.write("src/db/pool.py", POOL)
    repo.write("src/db2/cache.py", "def warm_up(): pass\n")
    repo.write("src/old/queue.py", "class JobQueue:\n    def drain(self): pass\n")
    repo.write("src/uncited.py", "")
    for slug, citation in {
        "file": "db/pool.py",
        "class": "src/db/pool.py#Pool",
        "method": "Pool.acquire",
        "stats": "PoolStats",
        "folder": "src/db/",
        "cache": "warm_up()",
        "gone": "JobQueue.drain",
    }.items():
        repo.page(f"gotcha/{slug}", f"See `{citation}`.")
    repo.page("gotcha/expired", "---\nexpires_at: 2020-01-01\n---\n`warm_up()`")
    repo.commit()
    repo.git("rm", "-q", "src/old/queue.py")
    repo.commit()
    return repo


def related(repo, name, folder="", **options):
    with open_index(repo.hall) as index:
        return pages_citing(index, name, NOW, str(repo.root / folder), **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("src/db/pool.py", IN_POOL),
        ("./src/db/pool.py:4", IN_POOL),
        ("src\\db\\pool.py", IN_POOL),
        ("pool.py", IN_POOL),
        ("src/db", sorted([*IN_POOL, "folder"])),
        ("Pool", ["class", "method"]),
        ("Pool.acquire", ["method"]),
        ("acquire", ["method"]),
        ("src/db/pool.py::Pool::acquire", ["method"]),
        ("Pool.release", []),
        ("warm_up()", ["cache"]),
        ("src/old/queue.py", ["gone"]),
        ("queue.py", ["gone"]),
        ("src/old/", ["gone"]),
        ("JobQueue", ["gone"]),
        ("src/old/queue.py#drain", ["gone"]),
        ("%' OR 1 --", []),
    ],
)
def test_a_name_finds_the_pages_that_cite_it_or_what_is_inside_it(repo, name, expected):
    assert sorted(slugs(related(repo, name).pages)) == expected


def test_a_path_may_be_absolute_or_start_from_the_working_folder(repo):
    for name in (str(repo.root / "src/db/pool.py"), "../db/pool.py", "src/db/pool.py"):
        assert sorted(slugs(related(repo, name, "src/db2").pages)) == IN_POOL
    assert slugs(related(repo, ".", "src/db2").pages) == ["cache"]
    assert len(related(repo, ".").pages) == 7


def test_an_uncited_file_is_told_from_an_unknown_name(repo):
    assert [target.path for target in related(repo, "uncited.py").targets] == ["src/uncited.py"]
    assert related(repo, "unheard_of") == ([], [])


def test_expired_pages_are_listed_last_and_only_on_request(repo):
    assert slugs(related(repo, "warm_up", include_expired=True).pages) == ["cache", "expired"]


def test_a_path_outside_the_repository_is_refused(repo):
    with pytest.raises(BadInput, match="outside the repository"):
        related(repo, str(repo.root.parent / "elsewhere.py"))
