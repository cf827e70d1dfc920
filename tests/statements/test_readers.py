from hypothesis import given, settings
from hypothesis import strategies as st

from ivar_memory.statements.engine import read_statements

PIECES = [
    *["\n", "\n\n", "\n```\n", "\n```sh\n", "\n- ", "\n  - ", "\n> ", "\n## ", "\n    ", "\t", " "],
    *["`", "~~", "**", "|", "\n|-|-|\n", "[a](", ")", "#part", "├── ", "└── ", "---\n", "paths: "],
    *["src/", "a_b.py", ":12", "Pool.get_all", "(x, y)", "MAX_SIZE", " is 3", "npm run x", "--on"],
    *["cd ", "..", "*", "{a,b}", "@", "<!-- ivar-memory: ignore -->", "é", "\\", "<div>", '"'],
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_page_is_read_and_each_statement_lies_on_it(text):
    lines = text.split("\n")
    for statement in read_statements("docs/AGENTS.md", text):
        assert statement.text
        assert 1 <= statement.line <= len(lines)
        if statement.form in ("prose", "block") and "|" not in statement.text:
            first = statement.text.split()[0]
            assert lines[statement.line - 1][statement.column :].startswith(first)
