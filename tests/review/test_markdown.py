from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ivar_memory.review import markdown

PIECES = ["`", "``", " ", "\n", "\\", "a", "<b>", "[a](b)", "![", "*", "- ", "1. ", "#", "&lt;"]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def kinds(source):
    tokens = MarkdownIt().parse(source)
    return {each.type for token in tokens for each in token.children or [token]}


@given(HOSTILE)
def test_any_text_is_rendered_as_text_and_code_spans(words):
    allowed = {"paragraph_open", "paragraph_close", "text", "code_inline"}
    assert kinds(f"{markdown.text(words)} end") <= allowed
    assert kinds(f"a {markdown.code(f'{words}.md')}") <= allowed
    assert kinds(markdown.block("diff", words)) == {"fence"}


def test_what_github_would_refuse_is_cut_between_parts_and_says_so():
    fitted = markdown.fitted(markdown.block("diff", "é" * 100) for _ in range(1000))
    assert len(fitted.encode()) < 65_536
    assert "does not fit here" in MarkdownIt().parse(fitted)[-2].content
