import os

import pytest

from ivar_memory.base.user import User
from ivar_memory.sessions import spool
from ivar_memory.storage.events import PROMPTED
from ivar_memory.upkeep.doctor import doctor
from tests.sessions.recording import ago, converse, emit, spool_files, stored


def overdue(repo):
    converse(repo, ago(days=38))
    stored(repo, ago(days=38))


def orphaned(repo):
    converse(repo)
    os.utime(spool_files(repo)[0], (0, ago(days=2).timestamp()))


FAULTS = {
    "memory.retention_overdue": overdue,
    "memory.spool_orphan": orphaned,
    "memory.spool_dropped": lambda repo: emit(repo, PROMPTED, "x" * spool.MAX_BYTES),
    "memory.hook_failed": lambda repo: spool.note_failure(repo.hall, "capture", "bad JSON"),
    "memory.drain_failed": lambda repo: spool.note_failure(repo.hall, "drain", "disk full"),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_is_reported_until_it_is_fixed(repo, code):
    FAULTS[code](repo)
    for _ in range(2):
        assert [finding.code for finding in doctor(repo.hall, ago()).findings] == [code]
    diagnosis = doctor(repo.hall, ago(), fix=True)
    assert ([finding.code for finding in diagnosis.fixed], diagnosis.findings) == ([code], [])


def test_a_newer_releases_spool_file_is_named_and_kept(repo):
    converse(repo)
    newer = repo.write(".ivar/spool/memory/a.v2.jsonl", "{}\n")
    (finding,) = doctor(repo.hall, ago(), fix=True).findings
    assert "a.v2.jsonl" in finding.message
    assert repo.read(newer) == "{}\n"


@pytest.mark.parametrize(
    ("damage", "least_saved"),
    [
        (lambda data: b"\xff" * len(data), 0),
        (lambda data: data[: len(data) // 2], 100),
        (lambda data: data[:122880] + b"\xff" * 4096 + data[126976:], 450),
    ],
)
def test_a_damaged_database_is_set_aside_and_what_is_readable_saved(repo, damage, least_saved):
    for number in range(500):
        emit(repo, PROMPTED, f"{number} " + "word " * 100)
    stored(repo)
    damaged = damage((repo.root / ".ivar/memory.db").read_bytes())
    repo.write(".ivar/memory.db", damaged)
    (finding,) = doctor(repo.hall, ago()).findings
    assert (finding.code, "doctor --fix" in finding.hint) == ("memory.db_corrupt", True)
    emit(repo, PROMPTED, "spooled")
    assert doctor(repo.hall, ago(), fix=True).findings == []
    assert damaged in [file.read_bytes() for file in repo.root.glob(".ivar/memory.db.corrupt-*")]
    *saved, last = stored(repo)
    assert (len(saved) >= least_saved, last.text) == (True, "spooled")


def test_status_counts_events_and_the_spool_as_it_found_it(repo):
    converse(repo)
    status = repo.json("status")
    assert (status["events"]["session.tool"], status["pages"]["session"]) == (2, 1)
    assert (status["spool"]["pending"], bool(status["last_drain"])) == (5, True)
    assert "5 events" in repo.run("status").stdout


@pytest.mark.parametrize(
    ("old", "new"), [(b'"failed":true', b'"failed"?true'), (b"text TEXT", b"tixt TEXT")]
)
def test_bytes_that_sqlite_takes_for_sound_are_still_damage(repo, old, new):
    converse(repo)
    repo.run("handoff", "begin", "--summary", "Go on")
    repo.write(".ivar/memory.db", (repo.root / ".ivar/memory.db").read_bytes().replace(old, new))
    assert repo.json("timeline", status=3)["error"]["code"] == "memory.db_corrupt"
    assert [each.code for each in doctor(repo.hall, ago(), fix=True).fixed] == ["memory.db_corrupt"]
    assert len(stored(repo)) >= 5
    assert repo.json("handoff", "accept")["handoff"]["summary"] == "Go on"


def test_a_damaged_database_of_the_user_is_mended_too(repo, tmp_path):
    env = {"IVAR_MEMORY_DATA_DIR": str(tmp_path / "data")}
    repo.run("remember", "I like tea", "--scope", "user", env=env)
    file = tmp_path / "data/user.db"
    file.write_bytes(file.read_bytes()[:-4096])
    mended = doctor(repo.hall, ago(), fix=True, user=User(env))
    assert ([each.code for each in mended.fixed], mended.ok) == (["memory.user_db_corrupt"], True)
    assert "I like tea" in repo.run("context", env=env).stdout
