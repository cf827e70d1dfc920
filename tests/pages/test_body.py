import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ivar_memory.pages.body import parse_body
from ivar_memory.pages.model import Section


def cited(text):
    return [span.text for span in parse_body(text, 1).spans]


def wiki(text):
    return [link.target for link in parse_body(text, 1).wiki_links]


def test_spans_have_their_true_line_in_every_kind_of_block():
    text = """\
# About `a`

One `b
c` and
then `d`.

| x | y |
|---|---|
| `e` | `f \\| g` |

- item
  > quoted [label][ref]
  > ![picture](<h i.png> "title")

[ref]: ../j.py#L3
"""
    assert [span[:3] for span in parse_body(text, 11).spans] == [
        ("a", 11, False),
        ("b c", 13, False),
        ("d", 15, False),
        ("e", 19, False),
        ("f | g", 19, False),
        ("../j.py#L3", 22, True),
        ("h i.png", 23, True),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "```\n`a` [b](c.py)\n```",
        "    `a`",
        "~~`old.py`~~ and ~~see [it](old.py)~~",
        "<del>`old.py`</del>",
        "<!-- `a` -->",
        "text <!-- `a` --> text",
        "[`Pool`](https://example.invalid/pool)",
        "[`Pool`][docs]\n\n[docs]: https://example.invalid",
        "[a](mailto:a@example.invalid) [b](#part) [c](//example.invalid) [d]()",
        "\\`a\\` \\[b](c.py)",
        "A note[^1].\n\n[^1]: Measured",
        "<details>\n```\ncode\n```\n</details>",
    ],
)
def test_what_is_no_citation_gives_no_span(text):
    assert cited(text) == []


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("[`Pool`](../pool.py)", ["Pool", "../pool.py"]),
        ("[a](pool.py:88) [b](app/(admin)/page.tsx)", ["pool.py:88", "app/(admin)/page.tsx"]),
        ("~~`old`~~ `new` about ~~ 5 `more`", ["new", "more"]),
        ("`` a`b ``", ["a`b"]),
        ("[![badge](b.svg)](https://example.invalid)", ["b.svg"]),
        ("<rules>\nUse `pool.py`.\n</rules>", ["pool.py"]),
    ],
)
def test_citations_are_found_among_other_marks(text, spans):
    assert cited(text) == spans


def test_a_wiki_link_loses_its_label_and_part():
    text = "[[a]] [[gotcha/b|label]] [[c#part]] [[d e#part|label]]\n\n|x|\n|-|\n|[[f\\|label]]|"
    assert wiki(text) == ["a", "gotcha/b", "c", "d e", "f"]


def test_double_brackets_in_other_senses_are_no_wiki_links():
    assert wiki("[[ -f x ]] `[[a]]` m[[i]] [[1, 2]] [[1]] [[:alpha:]] [[a]](#b) ![[c.png]]") == []


def test_sections_follow_the_headings():
    assert parse_body("Intro\n\n# One\nText\n```\n# no\n```\n\nTwo\n---\nMore\n", 5).sections == (
        Section("", 5, "Intro"),
        Section("One", 7, "Text\n```\n# no\n```"),
        Section("Two", 13, "More"),
    )


@pytest.mark.parametrize("piece", ["![", "[a](", "[[a", "<!-- ", "~~a ", "[a]((", "[a][b"])
def test_a_page_of_unclosed_marks_is_read_to_its_end(piece):
    assert cited("x " + piece * (250_000 // len(piece)) + " `end`") == ["end"]


FULL = MarkdownIt("commonmark")
PIECES = ["`", "``", "a", "b", " ", "\\`", "*", "(", ")", " [x](y.py) ", " [`z`](<w.py> 't') "]


@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_spans_are_those_of_a_full_markdown_parser(pieces):
    text = "x " + "".join(pieces)
    found = [
        token.content.strip() if token.type == "code_inline" else token.attrs["href"]
        for token in FULL.parseInline(text)[0].children
        if token.type in ("code_inline", "link_open")
    ]
    assert sorted(cited(text)) == sorted(filter(None, found))


LINES = ["", "a `b` c", "`b` ~~`b`~~ `b`", "> - `c`", "1.\t[d](e.py)", "\t`f`", "# `g` #"]
LINES += ["| `h` | x \\| `h` |", "|-|-|", "<div>", "  `` i `` [j](<k.py>)", "`l", "m`"]


@given(st.lists(st.sampled_from(LINES), max_size=8))
def test_a_span_is_written_at_its_columns(lines):
    for span in parse_body("\n".join(lines), 1).spans:
        words = span.text.split()
        assert lines[span.line - 1][span.column :].startswith(words[0].removesuffix("|"))
        assert lines[span.end_line - 1][: span.end_column].endswith(words[-1])
