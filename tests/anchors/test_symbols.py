import subprocess
import sys

import pytest

from ivar_memory.anchors.kinds import outline
from ivar_memory.anchors.languages import SUFFIXES, language_of
from ivar_memory.anchors.parsing.symbols import Outline, Symbol, import_lines
from tests.anchors.samples import SAMPLES

every_language = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.path)


def test_every_language_has_a_sample():
    assert {language_of(sample.path) for sample in SAMPLES} == set(SUFFIXES.values())


@pytest.mark.parametrize(
    ("path", "language"),
    [("a/b.d.ts", "typescript"), ("B.PY", "python"), ("go", None), ("a.py/README", None)],
)
def test_the_last_suffix_names_the_language(path, language):
    assert language_of(path) == language


@every_language
def test_an_outline_holds_every_symbol_and_no_local(sample):
    found = outline(sample.path, sample.source.encode())
    assert [(symbol.name, symbol.kind) for symbol in found.symbols] == list(sample.symbols.items())
    assert found.sound


@every_language
def test_a_symbol_is_placed_where_its_name_is_written(sample):
    lines = sample.source.splitlines()
    for symbol in outline(sample.path, sample.source.encode()).symbols:
        assert symbol.name.rpartition(".")[2] in lines[symbol.line - 1]
        assert symbol.line <= symbol.end_line <= len(lines)


@every_language
def test_only_what_may_be_a_third_party_is_listed_as_imported(sample):
    assert list(outline(sample.path, sample.source.encode()).imports) == sample.imports


@every_language
def test_import_lines_cover_every_import_statement(sample):
    assert import_lines(sample.path, sample.source.encode()) == sample.import_lines


@every_language
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_encodings_and_line_ends_change_no_outline(sample, encoding):
    encoded = sample.source.replace("\n", "\r\n").encode(encoding)
    assert outline(sample.path, encoded) == outline(sample.path, sample.source.encode())


def test_a_property_and_its_setter_are_one_symbol():
    source = b"class A:\n @property\n def x(s): ...\n @x.setter\n def x(s, v):\n  pass\n\n"
    assert outline("a.py", source).symbols[1:] == (Symbol("A.x", "method", 3, 6),)


def test_a_file_with_no_grammar_is_empty_and_sound():
    assert outline("notes.txt", b"def a(): pass") == Outline((), (), sound=True)
    assert import_lines("notes.txt", b"import a") == set()


def test_a_syntax_error_leaves_the_other_symbols_and_is_reported():
    found = outline("a.py", b"def a(): pass\ndef b(:\n  1 +\ndef c(): pass\n")
    assert "a" in [symbol.name for symbol in found.symbols]
    assert not found.sound


def test_a_branch_that_the_grammar_leaves_unread_is_reported():
    found = outline("A.cs", b"#if X\nclass A {}\n#else\nclass B {}\n#endif\n")
    assert found == Outline((Symbol("A", "class", 2, 2),), (), sound=False)


def test_importing_the_modules_loads_no_grammar():
    code = (
        "import sys, ivar_memory.anchors.parsing.fingerprints; print('tree_sitter' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout.strip() == b"False"
