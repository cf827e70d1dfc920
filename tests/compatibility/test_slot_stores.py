"""Slots store the import path of their store's class, and extensions import `Store`.

The sample `0.1-mcp-slot` is the sample `0.1`, after that release added the user's slot `notes`.
"""

import pkgutil
from importlib.metadata import entry_points

import pytest

from tests.compatibility import halls
from tests.compatibility.tour import own_folders

MCP_STORE = "ivar_memory.context.slots.mcp_store:McpStore"
STORE = "ivar_memory.context.slots.store:Store"

# The slot's command is `python memory_server.py`, which runs in the home folder.
SERVER = """
import json, sys

schema = {"type": "object", "properties": {"text": {"type": "string"}}}
for request in map(json.loads, sys.stdin):
    method, given = request["method"], request.get("params")
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "m", "version": "1"}}
        reply = {"result": about | {"protocolVersion": given["protocolVersion"]}}
    elif method == "tools/list":
        reply = {"result": {"tools": [{"name": n, "inputSchema": schema} for n in ("find", "add")]}}
    elif method == "tools/call":
        text = json.dumps({"id": given["name"] + " " + given["arguments"]["text"]})
        reply = {"result": {"content": [{"type": "text", "text": text}]}}
    else:
        reply = {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
"""


@pytest.mark.parametrize("path", [MCP_STORE, STORE])
def test_the_published_classes_import_from_where_they_were_released(path):
    assert pkgutil.resolve_name(path).__name__ == path.partition(":")[2]


def test_a_new_slot_stores_the_same_path():
    assert entry_points(group="ivar_memory.stores")["mcp"].value == MCP_STORE


def test_a_released_slot_loads_its_store_and_reaches_its_server(tmp_path):
    repo, _ = halls.restore("0.1-mcp-slot", tmp_path)
    assert MCP_STORE.encode() in (tmp_path / "user/user.db").read_bytes()
    home = tmp_path / "home"
    (home / "ivar-memory").mkdir(parents=True)
    (home / "ivar-memory/settings.json").write_text('{"stores": ["mcp"]}', "utf-8")
    (home / "memory_server.py").write_text(SERVER, "utf-8")
    variables = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "LOCALAPPDATA")
    env = own_folders(tmp_path) | dict.fromkeys(variables, str(home))

    checked = repo.json("slot", "check", "notes", env=env)
    assert checked["slots"] == [{"name": "notes", "ok": True, "error": None}]
    assert repo.json("remember", "Yaks bite", "--slot", "notes", env=env)["id"] == "add Yaks bite"
