import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivar_memory.pages.model import Relation
from ivar_memory.pages.place import Place
from ivar_memory.pages.places import MAX_BYTES
from ivar_memory.pages.read import parse_page, read_page

PLACE = Place("docs/memory/gotcha/pool.md", "gotcha", "pool")
FOREIGN = Place("docs/adr/0001-pool.md", "decision", "0001-pool", in_source=True)
CLEAN = """\
---
title: Café pool
kind: gotcha
tags: [db, pool]
pinned: true
relations:
  - type: supersedes
    target: gotcha/old
expires_at: 2031-01-31
---
# Heading
See `Pool.acquire`.
"""


def parse(text, place=PLACE):
    return parse_page(place, text.encode())


def with_header(header, place=PLACE):
    return parse(f"---\n{header}\n---\nThe body.\n", place)


def issues(page):
    return [(issue.line, issue.code, issue.severity) for issue in page.issues]


def test_every_field_is_read():
    page = parse(CLEAN)
    assert (page.title, page.tags, page.pinned) == ("Café pool", ("db", "pool"), True)
    assert page.relations == (Relation("supersedes", "gotcha/old", 8),)
    assert page.expires_at == "2031-01-31T00:00:00Z"
    assert (page.body, page.body_line) == ("# Heading\nSee `Pool.acquire`.\n", 11)
    assert (page.fields, page.issues) == ({}, ())


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("title:", "Title:").replace("kind: gotcha", "KIND: Gotcha").encode(),
        CLEAN.replace("[db, pool]", "db, pool").encode(),
        CLEAN.replace("[db, pool]", '"#db #pool"').encode(),
        CLEAN.replace("pinned: true", "pinned: Yes").encode(),
        CLEAN.replace("gotcha/old", "[[gotcha/old]]").encode(),
        CLEAN.replace("expires_at: 2031-01-31", "expires-at: 31 January 2031").encode(),
        CLEAN.replace("---\n", "---  \n").encode(),
        CLEAN.replace(": ", ":\xa0").replace("  ", "\xa0\xa0").encode(),
        CLEAN.replace("pool\n", "pool\0\n").encode(),
    ],
)
def test_a_page_as_people_save_it_reads_like_the_clean_one(data):
    assert parse_page(PLACE, data) == parse(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_wide_encoding_is_read_and_named(encoding):
    page = parse_page(PLACE, CLEAN.encode(encoding))
    assert page._replace(issues=()) == parse(CLEAN)
    assert issues(page) == [(1, "lint.not_utf8", "warning")]


def test_a_legacy_encoding_is_reported_with_its_line_and_still_read():
    page = parse_page(PLACE, CLEAN.encode("cp1252"))
    assert (page.title, issues(page)) == ("Café pool", [(2, "lint.not_utf8", "error")])


def test_blank_lines_above_the_front_matter_only_shift_the_lines():
    page = parse("\n \n" + CLEAN)
    assert (page.title, page.spans[0].line, page.issues) == ("Café pool", 14, ())


def test_the_title_falls_back_to_the_first_heading_and_then_the_slug():
    assert parse("```\n# no\n```\n## The `pool` **size**\n# Later").title == "The pool size"
    assert parse("---\ntitle:\n---\nNo heading.").title == "pool"


def test_a_title_that_would_flood_every_list_is_cut():
    assert parse("# " + "a" * 100_000).title == "a" * 500


def test_curly_quotes_are_quotes_or_are_named():
    assert with_header("tags: [“db”, \u2018pool\u2019]").tags == ("db", "pool")
    assert with_header("title: “Fast” and “safe”").title == "“Fast” and “safe”"
    assert "curly quotes" in with_header("title: “a: b”").issues[0].message


@pytest.mark.parametrize("title", ["2024", "no", "1.10", "12:30", "0123456", "2024-02-30"])
def test_scalars_stay_as_typed(title):
    page = with_header(f"title: {title}\ncommit: {title}", FOREIGN)
    assert (page.title, page.fields, page.issues) == (title, {"commit": title}, ())


@pytest.mark.parametrize(
    ("header", "line", "cause"),
    [
        ("pinned: true\ntitle: a: b", 3, "put quotes"),
        ("tags: [#x]\ntitle: a", 2, "put quotes"),
        ('title: "open\npinned: true', 2, "put quotes"),
        ("pinned: true\n<<<<<<< HEAD\ntitle: a\n=======\ntitle: b\n>>>>>>> x", 3, "merge conflict"),
        ("tags:\n\t- a", 3, "tab"),
        ("title: a\x1b[0m", 2, "control character"),
        ("title:a", 2, "space after"),
        ("a: &a [x, x]\nb: &b [*a, *a]", 3, "aliases"),
        ("a: &a {x: y}\nb: {<<: [*a, *a]}", 3, "aliases"),
        pytest.param("title: " + "[" * 30_000, 2, "nests deeper", id="brackets"),
        ("expires_at: 2024-02-30", 2, "not in the calendar"),
        ("expires_at: 01/02/2031", 2, "day first or month first"),
        ("pinned: perhaps", 2, "true or false"),
        ("title: [a]", 2, "must be text"),
        ("tags: {a: b}", 2, "list of words"),
        ("relations:\n  - gotcha/old", 3, "type: supersedes"),
    ],
)
def test_bad_front_matter_is_reported_with_its_line_and_keeps_the_body(header, line, cause):
    page = with_header(header)
    assert issues(page) == [(line, "lint.frontmatter_invalid", "error")]
    assert cause in page.issues[0].message
    assert page.body == "The body.\n"


def test_one_bad_line_does_not_cost_the_other_fields():
    page = with_header("title: a: b\ntags: [x]\nexpires_at: 2020-01-02")
    assert (page.title, page.tags, page.expires_at) == ("a: b", ("x",), "2020-01-02T00:00:00Z")


def test_front_matter_that_never_ends_is_reported():
    page = parse("---\ntitle: a\nThe body.")
    assert issues(page) == [(1, "lint.frontmatter_invalid", "error")]
    assert "The body." in page.body


@pytest.mark.parametrize("header", ["title: Fix #12 now", "tags: #x", "title: a\ntitle: b"])
def test_what_yaml_would_drop_in_silence_is_a_warning(header):
    assert [issue[1:] for issue in issues(with_header(header))] == [
        ("lint.frontmatter_doubtful", "warning")
    ]


def test_a_title_keeps_its_issue_number_and_loses_a_real_comment():
    assert with_header("title: Fix #12 now").title == "Fix #12 now"
    page = with_header("title: Fix # a comment")
    assert (page.title, page.issues) == ("Fix", ())


@pytest.mark.parametrize("key", ["content", "handler", "self", "on", "2024"])
def test_any_key_is_ordinary_in_a_source_and_unknown_elsewhere(key):
    assert with_header(f"{key}: x", FOREIGN).fields == {key: "x"}
    assert issues(with_header(f"{key}: x")) == [(2, "lint.field_unknown", "error")]


def test_a_source_may_give_our_fields_its_own_meaning():
    page = with_header("kind: Pod\ntags: {team: db}\nrelations: [a, b]\npinned: v1.2", FOREIGN)
    assert (page.tags, page.relations, page.pinned, page.issues) == ((), (), False, ())
    assert page.fields["tags"] == "team: db"


def test_a_kind_must_be_the_folders():
    assert issues(with_header("kind: decision")) == [(2, "lint.misplaced", "error")]
    assert issues(with_header("kind: banana")) == [(2, "lint.kind_unknown", "error")]


@pytest.mark.parametrize("prose", ["Some prose.", "In short, then: prose.", "# Title", "- a\n- b"])
def test_prose_between_two_rules_is_body(prose):
    text = f"---\n{prose}\n---\nMore.\n"
    page = parse(text)
    assert (page.body, page.issues) == (text, ())


def test_a_page_past_the_limit_is_reported_and_its_start_is_read():
    page = parse("# Big\nx" + "é" * MAX_BYTES)
    assert (page.title, issues(page)) == ("Big", [(1, "lint.too_large", "error")])
    assert parse("x" * MAX_BYTES).issues == ()


def test_a_file_that_cannot_be_read_is_an_issue(repo):
    page = read_page(repo.hall, PLACE)
    assert (page.title, issues(page)) == ("pool", [(1, "lint.unreadable", "error")])


PIECES = [
    *("---\n", "\n", "\r", ": ", "- ", "  ", "\t", "#", "[", "]", "{", "}", "(", ")", "`", "~~"),
    *("title", "tags", "relations", "expires_at", "kind", '"', "'", "\\ud83d", "\\U99999999"),
    *("&a ", "*a", "!!x ", "? ", "|", ">", "\u2028", "\x85", "\0", "\ufeff", "é", "--- a", "%"),
]


@given(st.lists(st.sampled_from(PIECES)), st.lists(st.sampled_from(PIECES)), st.binary(max_size=4))
def test_any_bytes_make_a_page_that_can_be_stored(header, body, tail):
    data = "".join(["---\ntitle: ", *header, "\n---\n", *body]).encode() + tail
    page = parse_page(PLACE, data)
    assert "".join([page.title, page.body, *page.tags, *page.fields.values()]).encode()
    assert all(issue.line >= 1 for issue in page.issues)
