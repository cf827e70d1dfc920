import os
import sqlite3
from contextlib import closing

import pytest

from ivar_memory.sessions.recording import record
from ivar_memory.storage.events import QUERIED, TOOL
from ivar_memory.storage.memory_db import state_file
from tests.features import FILE, passes, reviewed, start
from tests.hooks.recordings import recorded, send
from tests.sessions.recording import ago, emit, stored

FAILURE, NO_QUERY = "gap.failure_without_gotcha", "gap.no_query"


@pytest.fixture
def feature(pool):
    pool.configure()
    start(pool, "Nothing is cited.")
    return pool


def gaps(repo):
    return dict(reviewed(repo).gaps)


def fail(repo, command, error="Exit code 1"):
    emit(repo, TOOL, command, action="shell", failed=True, command=command, error=error)


def test_a_failed_command_is_named_until_the_feature_writes_a_gotcha(feature):
    looking = recorded(feature, "failure")
    send(feature, "capture", looking)
    assert gaps(feature) == {}
    failure = {"tool_input": {"command": "pytest -q"}, "error": "Exit code 1\nKeyError: zebra"}
    send(feature, "capture", looking | failure)
    assert gaps(feature)[FAILURE].startswith("`pytest -q` failed (KeyError: zebra)")
    assert not os.path.exists(state_file(feature.hall))
    feature.page("gotcha/zebra", "# Zebra\n")
    assert gaps(feature) == {}


def test_looking_and_finding_nothing_is_no_failure(feature):
    for command in ("cd src && rg zebra 2>&1", "git grep x", "make -n | grep x", "[ -f x ]", ""):
        fail(feature, command)
    fail(feature, "npm run dev", "Exit code 130")
    assert gaps(feature) == {}
    fail(feature, "uv run make && grep x out", "make: *** [all] Error 2")
    assert list(gaps(feature)) == [FAILURE]


def test_another_features_failure_is_not_this_ones(feature):
    fail(feature, "make")
    feature.git("switch", "-qc", "other")
    assert gaps(feature) == {}


@pytest.mark.parametrize("provider", ["claude-code", "codex", "gemini", "opencode"])
def test_an_edit_needs_a_query_before_it_in_the_same_session(feature, provider):
    emit(feature, TOOL, session="another", action="query")
    send(feature, "capture", recorded(feature, "edit", provider), provider)
    assert "edited `" in gaps(feature)[NO_QUERY]
    session = stored(feature)[-1].session
    emit(feature, TOOL, session=session, action="query")
    assert NO_QUERY in gaps(feature)
    record(feature.hall, QUERIED, "pool", ago(minutes=1), session=session)
    assert gaps(feature) == {}


def test_an_approved_plan_needs_a_query_and_a_page_does_not(feature):
    emit(feature, TOOL, action="edit", files=["docs/memory/gotcha/x.md", "README.md"])
    emit(feature, TOOL, action="plan", failed=True)
    assert gaps(feature) == {}
    plan = {"tool_name": "ExitPlanMode", "tool_input": {"plan": "Wait longer."}}
    send(feature, "capture", recorded(feature, "edit") | plan)
    assert "had a plan approved" in gaps(feature)[NO_QUERY]


def test_the_gate_answers_when_the_database_is_locked_or_damaged(feature):
    fail(feature, "make")
    stored(feature)
    emit(feature, TOOL, action="edit", files=[FILE])
    with closing(sqlite3.connect(state_file(feature.hall))) as db:
        db.execute("BEGIN IMMEDIATE")
        assert list(gaps(feature)) == [FAILURE]
    feature.write(".ivar/memory.db", b"damaged" * 999)
    assert passes(feature) and gaps(feature) == {}
