"""Local state that came with a clone or a pull."""

import os
import sqlite3
import struct
from contextlib import closing, suppress

import pytest

from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.storage import memory_db
from ivar_memory.upkeep.doctor import doctor
from tests.sessions.recording import ago, converse, stored

ENDLESS = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x, x FROM n"


def commit_state(repo, *names):
    repo.git("add", "-f", *(f".ivar/{name}" for name in names))
    repo.commit()


def test_a_view_in_a_committed_database_is_never_run(repo, tmp_path):
    stored(repo)
    with closing(sqlite3.connect(repo.root / ".ivar/memory.db")) as db:
        db.executescript(f"DROP TABLE meta; CREATE VIEW meta (name, value) AS {ENDLESS}")
    commit_state(repo, "memory.db")
    with pytest.raises(EnvironmentFailure, match="came with the repository"):
        stored(repo.clone(tmp_path / "clone"))


@pytest.mark.skipif(os.name != "posix", reason="it is told by its mode")
def test_a_log_that_a_pull_puts_beside_the_database_is_not_replayed(repo, tmp_path):
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    converse(clone)
    before = stored(clone)
    with memory_db.open_state(repo.hall) as db:
        db.execute("DELETE FROM observations")
        commit_state(repo, "memory.db-wal")
    clone.git("pull", "-q")
    with pytest.raises(EnvironmentFailure, match=r"memory\.db-wal came with the repository"):
        stored(clone)
    clone.git("rm", "-q", ".ivar/memory.db-wal")
    assert stored(clone) == before


@pytest.mark.parametrize("name", ["memory.db", "index.db", "index.lock"])
def test_a_committed_journal_deletes_no_file_that_it_names(repo, tmp_path, name):
    outside = tmp_path / "precious"
    outside.write_text("kept")
    mark, named = bytes.fromhex("d9d505f920a163d7"), os.fsencode(outside)
    header = (mark + struct.pack(">5I", 0, 0, 1, 512, 4096)).ljust(512, b"\0")
    pointer = bytes(4) + named + struct.pack(">2I", len(named), sum(named)) + mark
    repo.write(f".ivar/{name}", bytes(4096))
    repo.write(f".ivar/{name}-journal", header + pointer)
    commit_state(repo, name, f"{name}-journal")
    repo.run("query", "anything")
    doctor(repo.hall, ago(), fix=True)
    assert outside.read_text() == "kept"


@pytest.mark.parametrize("name", ["memory.db", "memory.db.salvaging"])
def test_nothing_is_salvaged_from_a_committed_database(repo, tmp_path, name):
    converse(repo)
    stored(repo)
    file = repo.root / ".ivar/memory.db"
    file.with_name(name).write_bytes(file.read_bytes()[:-4096])
    commit_state(repo, name)
    clone = repo.clone(tmp_path / "clone")
    assert not doctor(clone.hall, ago(), fix=True).ok
    assert clone.git("status", "--porcelain", "--untracked-files=no") == ""
    with suppress(EnvironmentFailure):
        assert stored(clone) == []
