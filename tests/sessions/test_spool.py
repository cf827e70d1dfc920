import os

import pytest

from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.sessions import backlog, spool
from ivar_memory.sessions.drain import drain
from ivar_memory.storage.events import PROMPTED
from ivar_memory.storage.memory_db import open_state
from tests.benchmarks.spool_trial import trial
from tests.sessions.recording import emit, spool_files, stored


@pytest.mark.parametrize(
    ("text", "kept"),
    [("a\u2028b\x85c\nd", "a\u2028b\x85c\nd"), ("a \ud83d b", "a \ufffd b"), ("😀\0", "😀\0")],
)
def test_any_text_is_one_event(repo, text, kept):
    emit(repo, PROMPTED, text, note=text)
    emit(repo, PROMPTED, "next")
    first, second = stored(repo)
    assert (first.text, first.data, second.text) == (kept, {"note": kept}, "next")
    assert spool_files(repo) == []


def test_a_session_id_is_never_a_path(repo):
    names = ["../../x", "/x", "CON", "a\0b", "x" * 5000, "A", "a", "é", None]
    for name in names:
        emit(repo, PROMPTED, session=name)
    assert len(spool_files(repo)) == len(names)
    assert {event.session for event in stored(repo)} == set(names)


@pytest.mark.skipif(os.name == "nt", reason="an open file cannot be renamed there")
@pytest.mark.parametrize("drain_first", [True, False])
def test_a_drain_between_open_and_close_neither_loses_nor_doubles(repo, monkeypatch, drain_first):
    write = os.write

    def interrupted(descriptor, data):
        monkeypatch.undo()
        written = 0 if drain_first else write(descriptor, data)
        stored(repo)
        return written or write(descriptor, data)

    monkeypatch.setattr(os, "write", interrupted)
    emit(repo, PROMPTED, "once")
    assert [event.text for event in stored(repo)] == ["once"]


def test_writers_and_killed_drains_store_each_event_once(repo):
    outcome = trial(repo, writers=4, events=2000, least_kills=3)
    assert (outcome.stored, outcome.lost, outcome.doubled, outcome.miscounted) == (2000, 0, 0, 0)


def test_a_full_spool_counts_drops_and_spares_other_sessions(repo):
    for _ in range(10):
        emit(repo, PROMPTED, "x" * 1024 * 1024)
    emit(repo, PROMPTED, session="other")
    pending, size, dropped = backlog.backlog(repo.hall)
    assert (pending, dropped) == (8, 3)
    assert size <= spool.MAX_BYTES


@pytest.mark.parametrize("junk", [b'{"id":"half', b"\xff\x00", b"[]", b"[" * 99999, b'{"id":1}'])
def test_a_torn_line_costs_no_other_event_and_is_reported(repo, junk):
    emit(repo, PROMPTED, "before")
    with open(spool_files(repo)[0], "ab") as file:
        file.write(junk)
    emit(repo, PROMPTED, "after")
    assert [event.text for event in stored(repo)] == ["before", "after"]
    assert [failure.hook for failure in backlog.failures(repo.hall)] == ["drain"]


def test_failures_are_bounded_and_the_latest_stay(repo):
    for number in range(400):
        spool.note_failure(repo.hall, "capture", f"{number} " + "no room " * 100)
    assert sum(file.stat().st_size for file in spool_files(repo)) <= 64 * 1024
    assert any(each.cause.startswith("399 ") for each in backlog.failures(repo.hall))


def test_nothing_is_written_through_a_link(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / ".ivar").mkdir()
    (repo.root / ".ivar/spool").symlink_to(tmp_path / "outside")
    with pytest.raises(EnvironmentFailure):
        emit(repo, PROMPTED)
    spool.note_failure(repo.hall, "capture", "cause")
    assert list((tmp_path / "outside").iterdir()) == []


def test_events_outlive_their_worktree_and_a_move_of_the_repository(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    emit(type(repo)(tmp_path / "side"), PROMPTED, "stored")
    stored(repo)
    emit(type(repo)(tmp_path / "side"), PROMPTED, "spooled")
    repo.git("worktree", "remove", tmp_path / "side")
    moved = type(repo)(repo.root.rename(tmp_path / "moved"))
    assert [(e.text, e.feature) for e in stored(moved)] == [("stored", "side"), ("spooled", "side")]


def test_a_spool_that_came_with_a_clone_is_not_drained(repo, tmp_path):
    emit(repo, PROMPTED, "planted")
    repo.git("add", "-f", ".ivar")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    emit(clone, PROMPTED, "own")
    with open_state(clone.hall) as db:
        assert drain(clone.hall, db) == 1
    assert [event.text for event in stored(clone)] == ["own"]
