from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ivar_memory.pages.blocks import parse_blocks

FULL = MarkdownIt("commonmark").enable("table").disable("inline")
STARTS = ["", "", " ", "    ", "\t", "> ", "- ", "1. ", "  * "]
LINES = ["", "a", "# a", "```", "~~~", "---", "===", "___", "|a|", "|-|", "<div>", "[a]: b", "+ a"]


def shape(tokens):
    return [(token.type, token.map, token.content) for token in tokens]


@given(st.lists(st.tuples(st.sampled_from(STARTS), st.sampled_from(LINES)).map("".join)))
def test_the_blocks_are_those_of_the_untrimmed_parser(lines):
    text = "\n".join(lines)
    assert shape(parse_blocks(text).tokens) == shape(FULL.parse(text))


def test_quotes_that_would_take_minutes_are_read_as_text():
    types = {token.type for token in parse_blocks("> # a\nb\n" * 3000 + "# End").tokens}
    assert "heading_open" in types
    assert "blockquote_open" not in types


def test_tables_that_would_fill_the_memory_are_read_as_text():
    table = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "|a\n" * 250 + "\n"
    assert len(parse_blocks(table * 140).tokens) == 3 * 140
