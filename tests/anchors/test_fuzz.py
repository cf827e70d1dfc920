"""Whatever people type or half-save, the readers answer and never raise."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivar_memory.anchors.citations import read_citation
from ivar_memory.anchors.kinds import file_form, outline, symbol_forms
from ivar_memory.anchors.model import Target
from ivar_memory.anchors.parsing.fingerprints import fingerprint
from ivar_memory.anchors.parsing.symbols import import_lines
from ivar_memory.anchors.respell import spellings
from ivar_memory.pages.model import Span
from tests.anchors.binding import PAGE, POOL, binder_of
from tests.anchors.samples import DOCUMENTS, SAMPLES
from tests.anchors.spellings import DIFFERENT, SAME

SOURCES = {sample.path: [sample.source] for sample in SAMPLES}
SOURCES |= {path: [text] for path, text in DOCUMENTS.items()}
for path, texts in SOURCES.items():
    texts += (one for other, one, _ in (*SAME, *DIFFERENT) if other[1:] == path[path.find(".") :])

SIGNS = [*"./\\#:()[]<>!?$@*&-_ %=,;'\"\n\0é\u0301", "::", "->", "..", "%2e", "%00", "L1", "88"]
WORDS = ["src", "db", "pool", "Pool", "acquire", "py", "old", "self", "def ", "toml", "md", "sh"]
WHOLE = ["src/db/pool.py", "../../../src/db/", "Pool.acquire", "a.toml#", "old_name", "a.md#"]
citations = st.lists(st.sampled_from(SIGNS + WORDS + WHOLE * 3), max_size=6).map("".join)
TARGETS = [
    Target("src/db/pool.py"),
    Target("src/db/"),
    Target("src/db/pool.py", "Pool.acquire"),
    Target("pool.py", "Pool"),
    Target("a.toml", "a.b"),
    Target("é (1)/__init__.py", "acquire"),
]


@st.composite
def damaged(draw, texts):
    source = draw(st.sampled_from(texts)).encode()
    places, sizes = st.integers(0, len(source)), st.integers(0, 12)
    for _ in range(draw(st.integers(1, 4))):
        at, other = draw(places), draw(places)
        moved = st.just(source[other : other + draw(sizes)])
        filler = draw(moved | st.sampled_from(SIGNS).map(str.encode) | st.binary(max_size=2))
        source = source[:at] + filler + source[at + draw(sizes | places) :]
    return source


@pytest.mark.parametrize("path", SOURCES)
@settings(max_examples=30)
@given(data=st.data())
def test_damaged_source_has_a_form_and_so_has_each_symbol_in_it(path, data):
    source = data.draw(damaged(SOURCES[path]))
    symbols = outline(path, source).symbols
    names = {symbol.name for symbol in symbols}
    assert all(
        symbol.line > 0 and symbol.name.encode().decode() == symbol.name for symbol in symbols
    )
    assert symbol_forms(path, source, names).keys() == names
    assert len(fingerprint(file_form(path, source))) == 16
    assert all(line > 0 for line in import_lines(path, source))


def test_any_citation_binds_to_what_exists_or_once_did(repo):
    gone = repo.write("src/old.py", "def old_name(): pass\n")
    for path, text in {"src/db/pool.py": POOL, ".gitignore": "*.o", **DOCUMENTS}.items():
        repo.write(path, text)
    repo.commit()
    repo.git("rm", "-q", gone)
    repo.commit()

    @given(st.lists(st.tuples(citations, st.booleans()), max_size=20))
    def check(texts):
        for binding in binder.bind(PAGE, [Span(text, 1, is_link) for text, is_link in texts]):
            if binding.state == "bound":
                assert binder.tree.exists(binding.target.path)
            elif binding.state == "broken":
                assert binding.target.path == gone
        for text, _ in texts:
            assert all(binder.tree.exists(found.path) for found in binder.lookup(text))

    with binder_of(repo) as binder:
        check()


@given(citations, st.booleans())
def test_a_citation_is_respelled_only_if_it_is_one(text, is_link):
    span = Span(text, 1, is_link)
    found = [new for old in TARGETS for to in TARGETS for new in spellings(PAGE, span, old, to)]
    assert read_citation(PAGE, span) or not found
