import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from ivar_memory.base.files import blob_id, is_inside, write_atomic

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and symbolic links")


def test_of_many_writers_of_one_name_exactly_one_wins(tmp_path):
    def wins(number):
        try:
            write_atomic(str(tmp_path / "a/b"), bytes([number]) * 999, replace=False)
        except FileExistsError:
            return False
        return True

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(wins, range(8)))
    assert outcomes.count(True) == 1
    assert (tmp_path / "a/b").read_bytes() == bytes([outcomes.index(True)]) * 999
    assert os.listdir(tmp_path / "a") == ["b"]


@posix
def test_replacing_keeps_the_link_and_the_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_atomic(str(tmp_path / "link"), b"new", replace=True)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_names_the_file_and_leaves_nothing(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError, match="taken"):
        write_atomic(str(tmp_path / "taken"), b"new", replace=True)
    assert os.listdir(tmp_path) == ["taken"]


@posix
def test_inside_means_inside_once_links_are_followed(repo, tmp_path):
    (repo.root / "link").symlink_to(tmp_path)
    root = str(repo.root)
    assert is_inside(root, f"{root}/new/file")
    assert not any(is_inside(root, root + rest) for rest in ("/link/a", "/../a", "-other"))


def test_a_blob_id_is_gits_own(repo):
    assert blob_id(b"text\n") == repo.git("hash-object", repo.write("a", b"text\n"))


def test_git_does_not_see_the_draft_that_a_killed_writer_leaves(repo):
    def pieces():
        yield b"half"
        assert len(list(repo.root.glob("docs/*/*"))) == 1
        assert repo.git("add", "-A") + repo.git("status", "--porcelain") == ""

    write_atomic(str(repo.root / "docs/page.md"), pieces(), replace=False)
    assert [file.name for file in (repo.root / "docs").iterdir()] == ["page.md"]
