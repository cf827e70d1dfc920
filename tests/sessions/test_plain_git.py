import pytest

from ivar_memory.repo import reflog
from ivar_memory.sessions import plain_git
from ivar_memory.sessions.recording import record
from ivar_memory.storage.events import timestamp
from tests.repos import Repo
from tests.sessions.recording import ago, stored


@pytest.fixture
def work(repo, tmp_path):
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote", "--bare").root)
    repo.commit()
    repo.git("switch", "-qc", "fix/größe")
    repo.write("a", "a")
    repo.commit()
    return repo


def acts(repo):
    return sorted((each.event.partition(".")[2], each.feature) for each in stored(repo))


def test_each_act_is_recorded_once_whichever_worktree_made_it(work, tmp_path):
    work.git("worktree", "add", "-q", tmp_path / "other", "main")
    other = Repo(tmp_path / "other")
    other.commit()
    work.git("rebase", "-q", "main")
    work.git("push", "-q", "origin", "HEAD")
    tip = work.git("rev-parse", "HEAD")
    work.git("switch", "-qc", "epic", "main")
    work.git("merge", "-q", "-")
    other.git("merge", "-q", "--no-ff", "-m", "Land", "origin/fix/größe")
    work.git("merge", "-q", "main")
    expected = [(act, "fix/größe") for act in ("integrate", "merge", "push", "rebase")]
    assert acts(work) == acts(other) == expected

    work.git("branch", "-qD", "fix/größe")
    work.git("reflog", "expire", "--all")
    work.git("branch", "-m", "saga")
    assert acts(other) == acts(work) == [("delete", "fix/größe"), *expected]
    commits = {each.event: each.data["commit"] for each in stored(work)}
    assert commits.pop("delivery.merge") == other.git("rev-parse", "HEAD")
    assert set(commits.values()) == {tip}


def test_first_sight_is_bounded_and_keeps_each_act_at_its_own_time(work):
    tip, now = work.git("rev-parse", "HEAD"), int(ago().timestamp())
    for name, times in {"old": [now - 40 * 86400], "busy": range(now - 500, now)}.items():
        lines = (f"{tip} {tip} T <t> {at} +0000\tupdate by push\n" for at in times)
        work.write(f".git/logs/refs/remotes/origin/{name}", "".join(lines) + "torn")
    expected = [timestamp(at) for at in range(now - plain_git.FIRST_READ_EVENTS, now)]
    assert [each.at for each in stored(work)] == expected


@pytest.mark.parametrize("is_read_between", [False, True])
def test_what_a_command_records_itself_is_not_doubled(work, is_read_between):
    data = {"commit": work.git("rev-parse", "HEAD")}
    work.git("push", "-q", "origin", "HEAD")
    if is_read_between:
        stored(work)
    record(work.hall, plain_git.PUSH, "own", ago(), data=data)
    assert [each.text for each in stored(work)] == ["own"]


def test_logs_that_have_not_changed_are_not_opened(work, monkeypatch):
    work.git("push", "-q", "origin", "HEAD")
    first = acts(work)
    monkeypatch.delattr(reflog, "entries")
    assert acts(work) == first == [("push", "fix/größe")]
