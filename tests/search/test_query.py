import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ivar_memory.base.errors import BadInput
from ivar_memory.index.database import open_index
from ivar_memory.search.similarity import similar
from tests.repos import NOW
from tests.search.asking import POOL, found, hits, slugs

FILLER = "Nothing of note happens in this sentence, which only takes up room. " * 8


def supersedes(*targets):
    listed = "".join(f"  - {{type: supersedes, target: {target}}}\n" for target in targets)
    return f"---\nrelations:\n{listed}---\n"


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("connections were retried", "retrying connection"),
        ("parseHttpHeader", "parse_http_header"),
        ("parse_http_header", "http header"),
        ("the HTTP header", "parseHttpHeader"),
        ("pre-commit", "precommit"),
        ("one timeout", "does it time out"),
        ("foo-bar", "foo-bar"),
        ("a:b", "a:b"),
        ("don't", "don't"),
        ("say hi", '"hi'),
        ("this AND that", "AND"),
        ("NEAR it", "NEAR(it"),
        ("a * b", "*"),
        ("ship it 🚀", "🚀"),
        ("socket", "\0socket\0"),
        ("数据库连接池超时了", "连接"),
        ("数据库连接池超时了", "池"),
        ("请用pytest运行测试", "pytest"),
        ("データベースの接続", "接続"),
        ("Tiếng Việt", "viet"),
        ("Straße", "strasse"),
        (unicodedata.normalize("NFD", "연결을 닫다"), "연결"),
        ("연결을 닫다", unicodedata.normalize("NFD", "연결")),
    ],
)
def test_a_page_is_found_and_its_snippet_marks_the_match(repo, written, asked):
    repo.page("gotcha/wanted", f"# Wanted\n\n{written}\n")
    repo.page("gotcha/other", "# Other\n\nUnrelated words.\n")
    [hit] = hits(repo, asked)
    assert (hit.title, hit.snippet) == ("Wanted", written)
    assert hit.marks


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("\"'*^:-(){} AND a")))
def test_any_text_is_a_query_and_a_page(repo, text):
    repo.page("gotcha/any", f"# Any\n\nmarker {text}\n".encode(errors="replace"))
    assert found(repo, text) in ([], ["any"])
    [hit] = hits(repo, f"marker {text}")
    assert all(0 <= first < last <= len(hit.snippet) for first, last in hit.marks)


def test_an_empty_query_finds_nothing(repo):
    repo.page("gotcha/any", "Some text.")
    assert found(repo, "") == found(repo, " \0") == []


def test_a_pasted_log_finds_the_page_about_its_last_line(repo):
    repo.page("gotcha/deadlock", "The vacuum deadlocks.")
    log = "".join(f"line{number} at frame_{number}\n" for number in range(6000))
    assert found(repo, log + "vacuum deadlock") == ["deadlock"]
    assert found(repo, log * 70 + "vacuum deadlock") == ["deadlock"]


def test_the_exact_language_comes_before_its_look_alikes(repo):
    repo.page("concept/one", "# C\n\nC is C, and C is fast.")
    repo.page("concept/two", "# C#\n\nC# is C#.")
    repo.page("concept/three", "# Builds\n\nSome of it is in C++ too.")
    assert found(repo, "C++")[0] == "three"
    assert found(repo, "c#")[0] == "two"


def test_titles_tags_headings_and_foreign_fields_outweigh_the_body(repo):
    repo.configure(sources=[{"path": "notes", "kind": "gotcha"}])
    repo.write("notes/a.md", "# Notes\n\nOne quorum here.")
    repo.write("notes/b.md", "# Quorum\n\nOne thing here.")
    repo.write("notes/c.md", "---\ntags: [quorum]\n---\n# Notes\n\nOne thing here.")
    repo.write("notes/d.md", "# Notes\n\n## Quorum\n\nOne here.")
    repo.write("notes/e.md", "---\nsymptoms: [no quorum]\n---\n# Notes\n\nOne thing here.")
    order = found(repo, "quorum")
    assert (len(order), order[0], order[-1]) == (5, "b", "a")


def test_words_that_stand_together_beat_scattered_ones(repo):
    repo.page("gotcha/apart", f"lock {FILLER} file")
    repo.page("gotcha/together", f"{FILLER} lock file")
    assert found(repo, "lock file") == ["together", "apart"]


def test_a_hit_shows_its_best_section_and_the_words_that_matched(repo):
    repo.page(
        "gotcha/pool",
        f"# Pool\n\nA socket.\n\n## Cause\n\n{FILLER}Idle sockets are reaped early. {FILLER}\n",
    )
    [hit] = hits(repo, "reaping idle socket")
    assert (hit.section, hit.line) == ("Cause", 5)
    assert hit.snippet.startswith("Idle sockets are reaped early.")
    assert hit.snippet.endswith("…")
    assert [hit.snippet[first:last] for first, last in hit.marks] == ["Idle", "sockets", "reaped"]


def test_a_snippet_reaches_a_match_deep_in_unspaced_text(repo):
    repo.page("gotcha/long", "这里没有什么" * 200 + "连接" + "这里没有什么" * 200)
    [hit] = hits(repo, "连接")
    assert [hit.snippet[first:last] for first, last in hit.marks] == ["连接"]


def test_a_page_that_is_one_run_of_matches_has_a_short_snippet(repo):
    repo.page("gotcha/run", "((x;" * 16_000)
    [hit] = hits(repo, "x x")
    assert {hit.snippet[first:last] for first, last in hit.marks} == {"x"}
    assert len(hit.snippet) < 250


def test_a_title_match_shows_the_opening(repo):
    repo.page("gotcha/a", "---\ntitle: Quorum\n---\n# Notes\n## Symptom\n\nWrites stall.\n")
    repo.page("gotcha/quorum-is-empty", "")
    assert {hit.snippet for hit in hits(repo, "quorum")} == {"Writes stall.", ""}


def test_a_bad_page_is_searchable_and_hides_no_other(repo):
    repo.page("gotcha/header", "---\ntitle: a: b\ntags: [#x\n---\nquorum\n")
    repo.page("gotcha/latin", b"caf\xe9 quorum\n")
    repo.page("gotcha/surrogate", '---\ntitle: "\\ud83d"\ntags: ["\\ud83d"]\n---\nquorum\n')
    repo.page("gotcha/fine", "quorum\n")
    assert sorted(found(repo, "quorum")) == ["fine", "header", "latin", "surrogate"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["chosen", "trap"]),
        ({"kinds": ["Gotcha"]}, ["trap"]),
        ({"kinds": ["gotcha", "decision"]}, ["chosen", "trap"]),
        ({"tier": "semantic"}, ["chosen"]),
        ({"tier": "semantic", "kinds": ["gotcha"]}, []),
        ({"tags": ["DB"]}, ["chosen", "trap"]),
        ({"tags": ["db", "ops"]}, ["trap"]),
        ({"tags": ["db", "#DB"] * 20_000}, ["chosen", "trap"]),
        ({"tags": [f"tag-{number}\ud83d" for number in range(2000)]}, []),
        ({"include_expired": True}, ["chosen", "old", "trap"]),
    ],
)
def test_filters_narrow_the_hits(repo, filters, expected):
    repo.page("gotcha/trap", "---\ntags: [db, ops]\nexpires_at: 2031-01-01\n---\npool *")
    repo.page("decision/chosen", "---\ntags: [Db]\n---\npool *")
    repo.page("concept/old", "---\nexpires_at: 2030-01-01\n---\npool *")
    assert sorted(found(repo, "pool", **filters)) == sorted(found(repo, "*", **filters)) == expected


@pytest.mark.parametrize("options", [{"kinds": ["note"]}, {"tier": "deep"}, {"limit": 0}])
def test_an_impossible_filter_is_refused(repo, options):
    with pytest.raises(BadInput):
        hits(repo, "pool", **options)


def test_the_limit_is_capped_and_applies_after_the_filters(repo):
    for number in range(60):
        repo.page(f"gotcha/pool-{number}", "# Pool\n\npool pool")
    repo.page("decision/faint", f"{FILLER} pool")
    assert [len(hits(repo, "pool", limit)) for limit in (3, 99)] == [3, 20]
    assert found(repo, "pool", kinds=["decision"]) == ["faint"]


def test_a_superseded_page_ranks_below_its_successors_and_names_the_next(repo):
    repo.page("decision/first", "# MySQL\n\nMySQL, MySQL.")
    repo.page("decision/second", supersedes("decision/first") + "We left MySQL.")
    repo.page("decision/third", supersedes("decision/second") + f"{FILLER} MySQL")
    assert [(*slugs([hit]), hit.superseded_by) for hit in hits(repo, "mysql")] == [
        ("third", None),
        ("second", "docs/memory/decision/third.md"),
        ("first", "docs/memory/decision/second.md"),
    ]


def test_pages_that_supersede_each_other_are_still_found(repo):
    repo.page("decision/a", supersedes("decision/b", "decision/a", "decision/gone") + "pool")
    repo.page("decision/b", supersedes("decision/a") + "pool")
    assert sorted(found(repo, "pool")) == ["a", "b"]


def test_an_explanation_adds_up_to_the_score(repo):
    repo.page("gotcha/a", "# Pool\n\nThe pool drains.")
    [hit] = hits(repo, "the pool overflows", explain=True)
    assert sum(hit.explain.parts.values()) == pytest.approx(hit.score, abs=0.001)
    assert [(term.term, term.pages) for term in hit.explain.terms] == [
        ("pool", 1),
        ("overflows", 0),
    ]
    assert 0 < hit.explain.coverage < 0.5


def test_a_hit_carries_ten_anchors_with_the_broken_ones_first(repo):
    files = [repo.write(f"src/part_{number}.py", POOL) for number in range(12)]
    repo.page("gotcha/many", "quorum " + " ".join(f"`{file}`" for file in files))
    repo.commit()
    repo.git("rm", "-q", files[-1])
    [hit] = hits(repo, "quorum")
    assert [anchor.path for anchor in hit.anchors] == [files[-1], *files[:9]]
    assert [anchor.broken for anchor in hit.anchors] == [True] + [False] * 9


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Connection pool timeouts under load", "", ["timeouts"]),
        ("The connection pool times out", "", ["timeouts"]),
        (
            "Slow workers",
            "Workers wait for a free connection and give up after thirty seconds.",
            ["timeouts"],
        ),
        ("Connection strings need quoting", "## Symptom\n\nA password with spaces fails.", []),
        ("Pool", "", []),
        ("Release steps", "", []),
        ("", "", []),
    ],
)
def test_only_a_page_about_the_same_thing_is_similar(repo, title, body, expected):
    repo.page(
        "gotcha/timeouts",
        "# Connection pool times out under load\n\n## Symptom\n\n"
        "Workers wait for a free connection, and give up after thirty seconds.",
    )
    repo.page("procedure/release", "---\nexpires_at: 2020-01-01\n---\n# Release steps")
    with open_index(repo.hall) as index:
        assert slugs(similar(index, title, body, NOW)) == expected
