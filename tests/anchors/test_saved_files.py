"""Source files as people save and name them, and repositories that are not to be trusted."""

import os
import unicodedata

import pytest

from tests.anchors.binding import POOL, bind, bind_alone, bind_page, binder_of

SOURCE = "class Café:\n    def pour_out(self):\n        return 'é'\n"
needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_symbol_binds_and_breaks_in_any_encoding_and_letter_case(repo, encoding):
    repo.write("src/Cafe.PY", SOURCE.replace("\n", "\r\n").encode(encoding))
    repo.commit()
    assert bind(repo, "Café.pour_out") == {"Café.pour_out": "bound src/Cafe.PY#Café.pour_out"}
    repo.write("src/Cafe.PY", "class Café: pass\r\n".encode(encoding))
    repo.commit()
    assert bind(repo, "pour_out()") == {"pour_out()": "broken src/Cafe.PY#Café.pour_out"}


@pytest.mark.parametrize(("saved", "typed"), [("NFD", "NFC"), ("NFC", "NFD"), ("NFD", "NFD")])
def test_an_accent_is_the_same_as_one_character_or_two(repo, saved, typed):
    repo.write(unicodedata.normalize(saved, "src/é/café.py"), "a = 1")
    repo.commit()
    path = repo.git("ls-files", "-z").rstrip("\0")
    texts = [unicodedata.normalize(typed, text) for text in ("src/é/café.py", "café.py")]
    assert list(bind_alone(repo, *texts).values()) == [f"bound {path}"] * 2
    assert list(bind_page(repo, f"[a](/{texts[0]})").values()) == [f"bound {path}"]
    repo.git("rm", "-qr", "src")
    repo.commit()
    assert list(bind_alone(repo, *texts).values()) == [f"broken {path}"] * 2


def test_a_path_may_be_written_as_windows_or_a_shell_would(repo):
    repo.write("src/db/pool.py", POOL)
    texts = (
        r"src\db\pool.py",
        r".\src\db\pool.py:3",
        "./src/db/pool.py",
        r"..\..\..\src\db\pool.py",
    )
    assert bind_alone(repo, *texts) == dict.fromkeys(texts, "bound src/db/pool.py")


def test_a_folder_of_fixtures_binds_by_its_whole_path(repo):
    repo.write("tests/fixtures/a.txt", "a")
    assert bind(repo, "tests/fixtures") == {"tests/fixtures": "bound tests/fixtures/"}


def test_a_name_with_hundreds_of_definitions_is_a_word_until_it_is_qualified(repo):
    repo.write("a.py", "".join(f"class Job{n}:\n def run_it(self): pass\n" for n in range(101)))
    assert bind(repo, "run_it()", "Job7.run_it") == {"Job7.run_it": "bound a.py#Job7.run_it"}


def test_a_pointer_of_git_lfs_binds_as_a_file(repo):
    repo.write("big.py", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n")
    assert bind(repo, "big.py#load_all") == {"big.py#load_all": "bound big.py"}


@needs_links
def test_nothing_is_read_through_a_link_that_leaves_the_hall(repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "a.py").write_bytes(b"def private_key(): pass\n" + b"#\n" * (1 << 20))
    (outside / "a.json").write_text('{"token": 1}', encoding="utf-8")
    repo.write("lib/a.py", "a = 1")
    repo.commit()
    (repo.root / "lib/a.py").unlink()
    (repo.root / "lib").rmdir()
    for name, target in (("lib", ""), ("b.py", "a.py"), ("b.json", "a.json")):
        (repo.root / name).symlink_to(outside / target)
    for _ in ("untracked", "committed"):
        assert bind_alone(
            repo,
            *("private_key()", "b.py#private_key", "b.json#token", "lib/a.py", "lib/a.json#token"),
            "../../../../outside/a.py",
        ) == {"b.py#private_key": "bound b.py", "b.json#token": "bound b.json"}
        with binder_of(repo) as binder:
            assert not any(b"private" in binder.tree.read(path) for path in binder.tree.keys)
        repo.commit()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_names_like_flags_and_attributes_that_name_programs_run_nothing(repo):
    names = ("--output=a.py", ":(exclude)b.py", ":!c/d.py", "--all/e.json")
    for number, name in enumerate(names):
        repo.write(name, '{"key": 1}' if name.endswith("json") else f"def odd_{number}(): pass\n")
    repo.write(".gitattributes", "* diff=spy\n")
    repo.write(".gitignore", "*.o\n")
    repo.commit()
    repo.write(names[3], "{}")
    for name in names[:3]:
        (repo.root / name).unlink()
    repo.commit()
    for setting in ("textconv", "command"):
        repo.git("config", f"diff.spy.{setting}", "touch was-run")
    assert bind_alone(repo, "odd_0()", "odd_1()", "odd_2()", "e.json#key") == {
        **{f"odd_{number}()": f"broken {names[number]}#odd_{number}" for number in range(3)},
        "e.json#key": "broken --all/e.json#key",
    }
    assert not repo.git("status", "--porcelain")


@pytest.mark.parametrize("rule", ["*.gen.py", "/out/", "**/[aA].g?n.py\r", "out/**"])
def test_a_path_that_any_kind_of_rule_now_ignores_is_not_broken(repo, rule):
    paths = [repo.write(path, "a = 1") for path in ("out/a.gen.py", "src/b.py")]
    repo.commit()
    repo.git("rm", "-q", *paths)
    repo.write(".gitignore", f"# Built.\n\n{rule}\n".encode())
    repo.commit()
    assert bind(repo, *paths) == {"src/b.py": "broken src/b.py"}
