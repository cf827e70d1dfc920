import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivar_memory.index.terms import terms
from ivar_memory.search.ranking.matching import stems
from ivar_memory.storage.sqlite import connect


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parseHTTPHeader", "parse http header parsehttpheader"),
        ("__parse_http_header__", "parse http header parsehttpheader"),
        ("--no-verify", "no verify noverify"),
        ("userIDs", "user ids userids"),
        ("sha256 3fa9c01", "sha 256 sha256 3fa9c01"),
        ("C++, C# and pool.py#acquire", "c c++ c c# and pool py acquire"),
        ("“Việt”—Straße ﬁle ＡＢＣ", "viet strasse file abc"),
        ("用pytest连接", "用 pytest 连 连接 接"),
        ("Пул_Соединений हिन्दी", "пул соединении пулсоединении हिन्दी"),
        ("*** => \0", ""),
    ],
)
def test_text_splits_into_folded_parts_and_wholes(text, expected):
    assert terms(text) == expected.split()


@given(st.text(st.characters() | st.sampled_from('aB1_-+# 连é"')))
def test_sqlite_reads_each_term_as_one_token(text):
    db = connect(":memory:")
    assert stems(db, terms(text)).keys() == set(terms(text))
    assert db.execute("SELECT count(*) FROM stems").fetchone() == (len(set(terms(text))),)
    db.close()
