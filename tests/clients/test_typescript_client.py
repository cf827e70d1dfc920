import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.clients.install import installed_sdk
from tests.features import FILE, POOL, start
from tests.repos import COMMAND

pytestmark = pytest.mark.clients

# In the order of calling: each tool's arguments, and a piece of the text of its answer.
CALLS = {
    "memory_write_page": ({"kind": "concept", "title": "Yaks", "body": "Shave."}, '"indexed":true'),
    "memory_patch_page": ({"path": "yaks", "old": "Shave", "new": "Comb"}, '"changed":true'),
    "memory_query": ({"query": "comb", "kind": ["concept"]}, "concept/yaks.md"),
    "memory_read_page": ({"path": "concept/yaks"}, "Comb."),
    "memory_lint": ({}, '"issues":[]'),
    "memory_check": ({}, '"findings":[]'),
    "memory_status": ({}, '"concept":1'),
    "memory_review": ({"confirm": True, "not_required": "Only a page"}, ".reviews/"),
    "memory_delete_page": ({"path": "yaks"}, '"deleted":true'),
    "memory_recent": ({"source_event": "page.deleted"}, "concept/yaks.md"),
    "memory_read_session_observations": ({}, "page.patched"),
    "graph_explore": ({"query": "acquire"}, "## Related memory\n- docs/memory/gotcha/timeouts.md"),
    "memory_handoff_begin": ({"summary": "Combed", "pending_tasks": ["Shave"]}, '"state":"open"'),
    "memory_handoff_list": ({}, "Combed"),
    "memory_handoff_accept": ({"session": "next"}, '"status":"claimed"'),
    "memory_handoff_cancel": ({}, '"status":"cancelled"'),
    "memory_message_send": ({"body": "Mind the yak", "to": "session:next"}, '"state":"open"'),
    "memory_message_list": ({"box": "outbox"}, "Mind the yak"),
    "memory_message_pop": ({"session": "next"}, "Mind the yak"),
    "memory_message_cancel": ({}, '"status":"cancelled"'),
    "memory_remember": ({"text": "Yaks bite"}, '"created":true'),
    "memory_list_memories": ({}, "Yaks bite"),
    "memory_forget": ({}, "Yaks bite"),
    "memory_todo": ({"add": ["Comb"]}, '"done":false'),
    "memory_state": ({"key": "yak", "value": "combed"}, '"yak":"combed"'),
}


def test_the_official_typescript_client_lists_and_calls_every_tool(repo, tmp_path):
    (tmp_path / "node_modules").symlink_to(installed_sdk(tmp_path))
    script = shutil.copy(Path(__file__).with_name("call_tools.mjs"), tmp_path)
    repo.write(FILE, POOL)
    start(repo, "`Pool.acquire` gives up.")
    calls = {name: arguments for name, (arguments, _) in CALLS.items()}
    calls["memory_handoff_cancel"] = {"id": repo.json("handoff", "begin", "--summary", "No")["id"]}
    calls["memory_message_cancel"] = {"id": repo.json("message", "send", "No", "--to", "t3")["id"]}
    plan = json.dumps({"command": [*COMMAND, "mcp"], "cwd": str(repo.root), "calls": calls})
    done = subprocess.run(["node", script], input=plan.encode(), capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")

    answer = json.loads(done.stdout)
    assert sorted(answer["listed"]) == sorted(CALLS), "every tool needs a line in CALLS"
    for name, result in answer["results"].items():
        assert not result["isError"], result
        assert result["structuredContent"]
        assert CALLS[name][1] in result["content"][0]["text"]
