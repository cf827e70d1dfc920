from datetime import timedelta

import pytest

from ivar_memory.handoffs.handoffs import NewHandoff, begin, list_handoffs, list_messages, send
from ivar_memory.handoffs.queue import Party, QueueAccess
from ivar_memory.sessions.active import active_session
from ivar_memory.sessions.recording import open_observations, stop_session
from ivar_memory.storage.events import ENDED, PROMPTED
from ivar_memory.upkeep.doctor import doctor
from tests.repos import Repo
from tests.sessions.recording import ago, converse, emit, sessions, stored

HOURS, YEARS = timedelta(hours=5), timedelta(days=3 * 365)
SHIFTS = [HOURS, -HOURS, YEARS, -YEARS, timedelta(days=365)]


def at_desk(repo, now, act, *arguments):
    with open_observations(repo.hall, now) as db:
        return act(QueueAccess(repo.hall, db, now, Party()), *arguments)


def active(repo):
    with open_observations(repo.hall, ago()) as db:
        return active_session(db, repo.hall, ago())


def pages(repo):
    return list(repo.root.glob(".ivar/memory/session/*.md"))


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_clock_that_is_wrong_for_a_while_costs_nothing(repo, shift):
    converse(repo)
    handoff = at_desk(repo, ago(), begin, NewHandoff("Go on"))
    before = stored(repo), pages(repo)
    for hours in (0, 2, 20):
        stored(repo, ago(hours=-hours) + shift)
    doctor(repo.hall, ago(hours=-21) + shift, fix=True)
    assert (stored(repo), pages(repo)) == before
    assert at_desk(repo, ago(), list_handoffs).items == [handoff]


def test_events_that_are_first_drained_under_a_wrong_clock_are_kept(repo):
    converse(repo)
    assert len(stored(repo, ago() + YEARS)) == len(stored(repo)) == 5


def test_a_second_jump_is_doubted_like_the_first(repo):
    converse(repo)
    for now in (ago(), ago() + YEARS, ago(), ago(days=-2) + YEARS):
        assert len(stored(repo, now)) == 5


def test_after_a_long_absence_the_sweep_comes_a_day_late(repo):
    converse(repo)
    for now in (ago(), ago() + YEARS):
        assert (len(stored(repo, now)), len(pages(repo))) == (5, 1)
    assert (stored(repo, ago(hours=-25) + YEARS), pages(repo)) == ([], [])


@pytest.mark.parametrize("shift", [HOURS, YEARS])
def test_events_from_a_clock_that_ran_ahead_keep_no_session_active(repo, shift):
    emit(repo, PROMPTED, at=ago() + shift, session="left")
    emit(repo, PROMPTED, at=ago() + shift, session="going on")
    emit(repo, PROMPTED, session="going on")
    emit(repo, ENDED, at=ago() + shift, session="over")
    assert active(repo) == "going on"
    with open_observations(repo.hall, ago()) as db:
        stop_session(repo.hall, db, ago(), None)
    states = {each.id: each.state for each in sessions(repo)}
    assert (active(repo), states) == (None, {"left": "idle", "going on": "ended", "over": "ended"})


def test_the_queue_keeps_its_order_when_the_clock_is_set_back(repo):
    for text, now in (("first", ago() + HOURS), ("second", ago())):
        at_desk(repo, now, begin, NewHandoff(text))
        at_desk(repo, now, send, text, None, Party(provider="codex"))
    assert at_desk(repo, ago(), list_handoffs).items[0].content["summary"] == "second"
    assert at_desk(repo, ago(), list_messages).items[0].content["body"] == "first"


def test_a_first_look_at_the_reflogs_under_a_wrong_clock_hides_no_later_push(repo, tmp_path):
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote", "--bare").root)
    repo.commit()
    stored(repo, ago() + YEARS)
    repo.git("push", "-q", "origin", "main")
    assert [each.event for each in stored(repo)] == ["delivery.push"]
