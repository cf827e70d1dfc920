import json

import pytest
import tomlkit
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ivar_memory.anchors.citations import read_text
from ivar_memory.anchors.documents import may_hold
from ivar_memory.anchors.documents.document import read_document
from ivar_memory.anchors.kinds import file_form, outline, symbol_forms

KEYS = st.text('ab-_ "#=[', min_size=1, max_size=4)
VALUES = st.recursive(
    st.integers(-9, 99) | st.booleans() | st.text("ab1 \n'\"#]\\", max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def places(path, text):
    return {s.name: (s.line, s.end_line) for s in outline(path, text.encode()).symbols}


@given(st.dictionaries(KEYS, VALUES, min_size=1, max_size=3))
def test_a_value_has_one_form_in_every_format_and_layout(data):
    form = file_form("a.json", json.dumps(data).encode())
    assert form == file_form("a.json", json.dumps(data, indent=2, sort_keys=True).encode())
    assert form == file_form("a.yml", json.dumps(data).encode())
    assert form == file_form("a.yml", yaml.safe_dump(data).encode())
    assert form == file_form("a.toml", tomlkit.dumps(data).encode())


@given(
    st.text("a1 \n:-[]{},\"'=#&*!./\\", max_size=20), st.sampled_from(["json", "yml", "toml", "md"])
)
def test_any_text_gives_keys_or_a_cause(text, suffix):
    document = read_document(f"a.{suffix}", text.encode())
    assert not (document.fault and document.keys)


def test_keys_cover_their_lines():
    toml = '# x\n[tool."a-b"]\nc = """\n[d]\n"""\ne.f = [\n1, # ]\n]\n'
    assert places("a.toml", toml) == {
        "tool": (2, 8),
        "tool.a-b": (2, 8),
        "tool.a-b.c": (3, 5),
        "tool.a-b.e": (6, 8),
        "tool.a-b.e.f": (6, 8),
    }
    assert places("a.yml", "on:\n  b: |\n    x\nc: 1") == {
        "on": (1, 3),
        "on.b": (2, 3),
        "c": (4, 4),
    }
    assert places("a.json", '{// x\n"a": {\n"b": 1,\n}}') == {"a": (2, 4), "a.b": (3, 3)}


def test_headings_get_the_slugs_of_github():
    text = (
        "---\na: b\n---\n# Node.js & `a_b`\n```\n# no\n```\n## [Use](x.md) _it_\n## Use it\n# Été"
    )
    found = places("a.md", text)
    assert list(found) == ["nodejs--a_b", "use-it", "use-it-1", "été"]
    assert found["nodejs--a_b"] == (4, 9)
    assert may_hold(text.encode(), "use-it-1") and not may_hold(text.encode(), "absent")


def test_a_key_changes_with_what_it_inherits_and_with_its_type():
    def form(value):
        return symbol_forms("a.yml", b"base: &b {v: %b}\njob: {<<: *b}" % value, ["job.v"])

    assert form(b"x") == form(b"'x'") != form(b"y")
    assert form(b"3.10") != form(b"'3.10'")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yml", BOMB),
        ("a.yml", "a: &a [*a]"),
        ("a.yml", "[" * 5000),
        ("a.json", "[" * 5000),
        ("a.toml", "a = " + "[" * 5000),
        ("a.toml", "a." * 5000 + "a = 1"),
    ],
    ids=range(6),
)
def test_bombs_and_deep_nesting_compare_as_text(path, text):
    assert read_document(path, text.encode()).fault
    assert file_form(path, text.encode()) == text.splitlines()


def test_keys_are_spelled_as_their_files_spell_them():
    assert read_text("package.json#scripts.test:e2e").member == ("scripts", "test:e2e")
    assert read_text("a.md#1-Start").member == ("1-start",)
    assert read_text("a.yml#L12").line == read_text("a.yml:12").line == 12
