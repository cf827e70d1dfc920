import pytest

from ivar_memory.index.parsing import without_comments
from tests.search.asking import POOL, found, hits


@pytest.fixture
def cited(repo):
    repo.write("src/db/pool.py", POOL)
    repo.write("src/web/pool.py", "def spawn():\n    pass\n")
    repo.page("gotcha/cites", "# Waiting\n\n`MAX_RETRIES` is too low.\n")
    repo.page("gotcha/other", "# Workers\n\nSee `spawn()`.\n")
    repo.commit()
    return repo


@pytest.mark.parametrize("name", ["src/db/pool.py", "db/pool.py:12", r"C:\app\src\db\pool.py"])
def test_a_file_finds_the_page_that_cites_only_a_symbol_in_it(cited, name):
    [hit] = hits(cited, name, explain=True)
    assert (hit.title, hit.weak) == ("Waiting", False)
    assert hit.explain.parts["anchor"] > 0


def test_a_symbol_prefers_the_page_that_cites_it_under_another_spelling(cited):
    cited.page("gotcha/z-cites", "# One\n\nThe pool: `acquire()` blocks.\n")
    cited.page("gotcha/a-talks", "# Two\n\nThe pool: acquire blocks.\n")
    assert found(cited, "Pool.acquire") == ["z-cites", "a-talks"]


def test_a_long_traceback_finds_the_page_on_its_own_frame(cited):
    frames = (f'  File "/lib/vendor{n}/pool.py", line {n}, in run\n' for n in range(2500))
    trace = "".join(frames) + '  File "/srv/app/src/db/pool.py", line 6, in go\nOSError: 24'
    assert len(trace) > 100_000
    assert found(cited, trace) == ["cites"]


def test_a_quoted_phrase_is_sought_word_for_word(repo):
    repo.page("gotcha/exact", "# One\n\nThen we ran out of memory, and stopped.\n")
    repo.page("gotcha/loose", "# Memory ran\n\nMemory ran low. It ran out.\n")
    assert found(repo, "ran out of memory") == ["loose", "exact"]
    assert found(repo, '"ran out of memory"') == found(repo, "“ran out of memory”") == ["exact"]
    assert found(repo, 'low "ran out of memory"') == ["exact", "loose"]
    assert len(found(repo, '"memory out ran"')) == 2


@pytest.mark.parametrize("typed", ["conection", "connnection", "connektion", "ocnnection"])
def test_one_slip_is_corrected_and_said(repo, typed):
    repo.page("gotcha/wanted", "# Wanted\n\nThe connection drops.\n")
    result = repo.json("query", typed)
    assert [(hit["title"], hit["weak"]) for hit in result["hits"]] == [("Wanted", False)]
    assert result["corrections"] == [{"typed": typed, "searched": "connection"}]


def test_a_word_that_a_page_has_or_two_slips_are_not_corrected(repo):
    repo.page("gotcha/form", "# Form\n")
    repo.page("gotcha/fork", "# Fork\n")
    assert found(repo, "form") == ["form"]
    assert found(repo, "fazm") == []


@pytest.mark.parametrize(
    ("written", "typed", "expected"),
    [
        ("decision", "decimal", []),  # "decisal" has the same stem.
        ("enter", "center", []),
        ("connection", "vonnection", ["a"]),
        ("timeout", "timeuots", ["a"]),
    ],
)
def test_a_correction_is_a_word_of_a_page_and_a_likely_slip(repo, written, typed, expected):
    repo.page("gotcha/a", f"# Note\n\n{written}\n")
    assert found(repo, typed) == expected


def test_two_words_are_read_as_one_only_where_no_page_writes_them_apart(repo):
    repo.page("gotcha/joined", "# Pool timeouts\n")
    assert not hits(repo, "why does the pool time out")[0].weak
    repo.page("gotcha/apart", "# Calls\n\nThey timed out.\n")
    assert found(repo, "time out") == ["apart"]


def test_pinned_pages_come_a_little_earlier_and_updates_later(repo):
    repo.page("update/001-same", "# Same\n\nSockets leak.\n")
    repo.page("gotcha/a-same", "# Same\n\nSockets leak.\n")
    repo.page("gotcha/z-same", "---\npinned: true\n---\n# Same\n\nSockets leak.\n")
    repo.page("update/002-best", "# Sockets\n\nSockets leak.\n")
    assert found(repo, "sockets") == ["002-best", "z-same", "a-same", "001-same"]


def test_a_hit_with_little_of_the_query_is_weak(repo):
    repo.page("gotcha/pool", "# Pool\n\nSockets leak.\n")
    assert not hits(repo, "why do sockets leak")[0].weak
    assert hits(repo, "sockets kubernetes ingress certificate")[0].weak


def test_a_comment_neither_matches_nor_shows(repo):
    repo.page("gotcha/pool", "# Pool\n\n<!-- Describe the\nsymptom. -->\nSockets leak.\n")
    assert found(repo, "symptom") == []
    [hit] = hits(repo, "sockets")
    assert (hit.snippet, hit.marks) == ("Sockets leak.", ((0, 7),))


@pytest.mark.parametrize("text", ["`<!-- a -->`", "```html\n<!-- a -->\n```", "<!-- never closed"])
def test_a_comment_that_readers_see_is_kept(text):
    assert without_comments(f"<!-- gone -->\n{text}") == f" \n{text}"


def test_common_words_do_not_hide_the_best_page_in_a_large_hall(repo):
    for number in range(260):
        repo.page(f"gotcha/p{number}", f"# Note\n\nserver {'socket' if number < 60 else 'disk'}\n")
    repo.page("concept/best", "# Server socket\n")
    repo.page("decision/filtered", "# Note\n\nserver\n")
    assert found(repo, "server socket")[0] == "best"
    assert found(repo, "server socket", kinds=["decision"]) == ["filtered"]
