import pytest

from ivar_memory.base.errors import BadInput
from ivar_memory.pages.names import PageNames, link_path
from ivar_memory.pages.places import place_of
from ivar_memory.repo.config import Settings

POOL = "docs/memory/gotcha/pool-timeouts.md"
LOGIN = "docs/memory/product/001-login.md"
PATHS = [
    POOL,
    LOGIN,
    "docs/memory/gotcha/cache.md",
    "docs/memory/concept/cache.md",
    "docs/adr/a/README.md",
    "docs/adr/b/README.md",
]
SETTINGS = Settings({"sources": [{"path": "docs/adr", "kind": "decision"}]})
NAMES = PageNames(place_of(path, SETTINGS) for path in PATHS)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        (POOL, POOL),
        (".\\docs\\memory\\gotcha\\pool-timeouts.md", POOL),
        ("gotcha/pool-timeouts", POOL),
        ("gotcha/pool-timeouts.md", POOL),
        ("Pool Timeouts", POOL),
        ("001-login", LOGIN),
        ("login", LOGIN),
        ("product/login", LOGIN),
        ("b/README", "docs/adr/b/README.md"),
    ],
)
def test_a_page_answers_to_each_of_its_names(name, path):
    assert NAMES.find(name).path == NAMES.lookup(name).path == path


@pytest.mark.parametrize(
    ("name", "code", "hint"),
    [
        ("cache", "page.ambiguous", "concept/cache, gotcha/cache"),
        ("pool-timeout", "page.not_found", "gotcha/pool-timeouts"),
        ("decision/pool-timeouts", "page.not_found", "gotcha/pool-timeouts"),
        ("", "page.not_found", "ivar-memory query"),
    ],
)
def test_a_name_for_no_page_or_several_says_what_to_type(name, code, hint):
    with pytest.raises(BadInput) as raised:
        NAMES.find(name)
    assert (raised.value.code, NAMES.lookup(name)) == (code, None)
    assert hint in raised.value.hint


def test_a_short_name_always_finds_its_page():
    assert NAMES.short(POOL) == "gotcha/pool-timeouts"
    assert [NAMES.find(NAMES.short(path)).path for path in PATHS] == PATHS


@pytest.mark.parametrize(
    ("destination", "path"),
    [
        ("../../../src/a%20b.py?plain=1#L3", "src/a b.py"),
        ("cache.md", "docs/memory/gotcha/cache.md"),
        ("/src/db/", "src/db"),
        ("../../..", "."),
        ("../../../../other", None),
        ("/../other", None),
        ("..%2f..%2f..%2f..%2fother", None),
        ("a%00b", None),
    ],
)
def test_a_link_leads_to_a_path_of_the_hall_or_nowhere(destination, path):
    assert link_path(POOL, destination) == path
