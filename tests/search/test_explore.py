import pytest

from ivar_memory.index.database import open_index
from ivar_memory.search.explore import explore
from tests.features import FILE, POOL
from tests.repos import NOW, Repo


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("explore") / "repo")
    repo.write(FILE, POOL)
    for name in "abcd":
        repo.page(f"concept/{name}", f"# Pools\n\nSee `{FILE}`.\n")
    repo.page("gotcha/waits", "# Waits\n\n`back_off()` sleeps.\n")
    repo.page("gotcha/old", "---\nexpires_at: 2001-01-01\n---\n`back_off()`, `pool.back_off`\n")
    repo.commit()
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    repo.write(
        "src/jobs.py", f"from db.pool import back_off\n\nback_off('{token}')\nback_offs = 1\n"
    )
    with open_index(repo.hall) as index:
        yield lambda query: explore(index, query, NOW)


def test_a_symbol_comes_with_its_mentions_and_the_live_pages_that_cite_it_first(ask):
    found = ask("back_off")
    assert found.symbols == [(FILE, "back_off", "function", 18, "def back_off(attempt):")]
    assert [mention[:2] for mention in found.mentions] == [("src/jobs.py", 1), ("src/jobs.py", 3)]
    assert "REDACTED" in found.mentions[1].text
    assert [page.title for page in found.related_memory] == ["Waits", "Pools", "Pools"]


@pytest.mark.parametrize(
    "query",
    [
        "Pool.acquire",
        "Pool::acquire",
        "ACQUI",
        "pool acquire",
        "where is acquire?",
        "pool.py#acquire",
    ],
)
def test_a_symbol_is_found_by_any_spelling(ask, query):
    assert "Pool.acquire" in [symbol.symbol for symbol in ask(query).symbols]


def test_a_file_shows_its_symbols_and_a_folder_its_files(ask):
    assert "Pool.release" in [symbol.symbol for symbol in ask("pool.py").symbols]
    assert ask("src/db").files == ["src/db/", FILE]


@pytest.mark.parametrize(
    "query", ["-e", "%", "'; --", "../../x", "/x/y.py", "\0z\ud800", "?", "z" * 9999]
)
def test_any_text_is_only_text(ask, query):
    assert not ask(query).mentions
