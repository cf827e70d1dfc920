import re
from datetime import timedelta
from pathlib import Path

import pytest

from ivar_memory.base.user import User
from ivar_memory.context.standing import notes
from ivar_memory.context.standing.entries import EntryStore
from ivar_memory.sessions.retention import sweep
from tests.hooks.recordings import SLOW, imports_of, injected, recorded, send
from tests.mcp.client import Client
from tests.repos import NOW


@pytest.fixture
def hall(repo):
    repo.configure()
    repo.write("spec.md", "Version one")
    return repo


def start(repo, **changes):
    return injected(repo, "brief", recorded(repo, "start") | changes)


def turn(repo, **changes):
    return injected(repo, "recall", recorded(repo, "prompt") | changes)


def test_a_block_comes_at_the_start_and_then_only_when_it_has_changed(hall):
    fact = hall.json("remember", "Use tabs")["id"]
    hall.run("pin", "add", "spec.md")
    assert re.search("(?s)Use tabs.*Version one", start(hall))
    assert not turn(hall)
    for version in ("Version two", "Version one"):
        hall.write("spec.md", version)
        text = turn(hall)
        assert (version in text, "Use tabs" in text) == (True, False)
    assert "Use tabs" in start(hall, source="compact")
    hall.run("forget", fact)
    assert turn(hall) == "Withdrawn from the standing context: memory."
    assert not turn(hall)


def test_the_agent_is_the_provider_and_a_subagent_gets_only_its_own(hall):
    for agent in ("", "claude-code", "codex", "scout"):
        hall.run("remember", f"For {agent or 'all'}.", "--agent", agent)
    subagent = {"agent_id": "a1", "agent_type": "scout"}
    assert sorted(re.findall(r"For (\S+)\.", start(hall))) == ["all", "claude-code"]
    text = start(hall, hook_event_name="SubagentStart", **subagent)
    assert re.findall(r"For (\S+)\.", text) == ["scout"]
    assert not turn(hall, agent_id="a1")


def test_what_a_client_would_cut_is_replaced_by_the_file_to_read(hall):
    hall.write("spec.md", "word " * 3000)
    hall.run("pin", "add", "spec.md")
    hall.run("pin", "add", "--text", "long " * 3000)
    hall.run("pin", "add", "--text", "short one")
    text = start(hall)
    spec, overflow = re.findall("Read it now: (.*)", text)
    assert (spec, "short one" in text, len(text) < 10_000) == ("spec.md", True, True)
    assert "long " * 2999 in Path(overflow).read_text(encoding="utf-8")
    assert send(hall, "brief", recorded(hall, "start", "gemini"), "gemini").count("word") == 3000


def test_injecting_it_imports_nothing_slow(hall):
    hall.run("remember", "Use tabs")
    hall.run("pin", "add", "spec.md")
    output, imported = imports_of(hall, "recall", recorded(hall, "prompt"))
    assert ("Version one" in output, imported & SLOW) == (True, set())


def test_notes_are_private_come_back_with_a_checkpoint_and_fill_a_handoff(hall):
    send(hall, "capture", recorded(hall, "prompt"))
    session = recorded(hall, "prompt")["session_id"]
    with Client(hall.root) as client:
        client.call("memory_todo", add=["Write it", "Test it"], done=["write it"])
        client.call("memory_state", key="step", value="two")
        assert client.call("memory_todo", session=f"{session}+a1") == {"todos": []}
        assert client.error("memory_todo", add=["Lost"], done=["nope"])["code"] == "todo.not_found"
        assert not turn(hall)
        for source in ("compact", "resume"):
            text = start(hall, source=source)
            assert "- [x] Write it\n- [ ] Test it\nstep = two\n" in text
            assert "This session so far. It was asked: Make the greeting shorter" in text
        assert "Test it" not in start(hall, session_id="another")
        assert client.call("memory_state", key="step", value="") == {"state": {}}
        assert client.call("memory_handoff_begin", summary="Half")["pending_tasks"] == ["Test it"]

        fact = client.call("memory_remember", text="Use tabs", scope="session")
        assert client.call("memory_list_memories", session="another") == {"memories": []}
        assert client.call("memory_forget", id=fact["id"])["session"] == session


def test_notes_expire_with_their_session(hall, tmp_path):
    with EntryStore(hall.hall, User({"HOME": str(tmp_path)})) as entry_store:
        notes.change_todos(entry_store, "gone+a1", NOW, add=["Test it"])
        for days, left in [(29, 1), (31, 0)]:
            sweep(hall.hall, entry_store.db("hall"), NOW + timedelta(days=days))
            assert len(entry_store.entries()) == left
