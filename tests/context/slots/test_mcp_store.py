import json
import os
import secrets
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ivar_memory.base.errors import BadInput, IvarError
from ivar_memory.context.slots.mcp_store import MAX_CHARACTERS, MAX_MEMORIES, McpStore
from ivar_memory.context.slots.mcp_transport import MAX_BYTES

KEY = secrets.token_hex(12)
TOOLS = {"find": ["query"], "add": ["content"], "drop": ["id"], "pair": ["left", "right"]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.paths.append(self.path)
        if self.path == "/hang":
            self.server.over.wait()
        elif self.path == "/moved":
            self.reply(307, Location="/mcp")
        elif self.headers["Authorization"] != f"Bearer {KEY}" and self.headers["X-Key"] != KEY:
            self.reply(401)
        elif "id" not in request:
            self.reply(202)
        else:
            body = {"jsonrpc": "2.0", "id": request["id"]} | self.answer(request)
            self.reply(200, json.dumps(body).encode(), **{"Content-Type": "application/json"})

    def answer(self, request):
        parameters = request.get("params")
        if request["method"] == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "m", "version": "1"}}
            return {"result": about | {"protocolVersion": parameters["protocolVersion"]}}
        if request["method"] == "tools/list":
            tools = [{"name": name, "inputSchema": schema(TOOLS[name])} for name in TOOLS]
            return {"result": {"tools": tools}}
        if request["method"] == "tools/call":
            self.server.calls.append((parameters["name"], parameters["arguments"]))
            text = json.dumps(self.server.found if parameters["name"] == "find" else {"id": "m1"})
            content = [{"type": "text", "text": text}]
            return {"result": {"content": content, "isError": self.path == "/broken"}}
        return {"error": {"code": -32601, "message": "Method not found"}}

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def schema(names):
    properties = {name: {"type": "string"} for name in [*names, "space"]}
    return {"type": "object", "properties": properties, "required": names}


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.calls, server.over = [], [], threading.Event()
        server.found = {"results": ["Yaks bite"]}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


def store(server, path="/mcp", key=KEY, timeout=30, **options):
    url = f"http://127.0.0.1:{server.server_port}{path}"
    return McpStore({"url": url, "recall": "find"} | options, key, timeout)


def local(script, timeout=30, **options):
    command = shlex.join([sys.executable.replace("\\", "/"), "-c", script])
    return McpStore({"command": command, "recall": "find"} | options, None, timeout)


def failure(store):
    with pytest.raises(IvarError) as caught:
        store.check()
    assert KEY not in json.dumps(caught.value.as_json())
    return caught.value


def test_the_right_key_reaches_every_tool_by_its_one_text_argument(server):
    memory = store(server, save="add", capture="add", remove="drop")
    assert memory.recall("yaks") == ["Yaks bite"]
    assert memory.save("Comb") == "m1"
    memory.capture("A turn")
    memory.remove("m1")
    assert server.calls == [
        ("find", {"query": "yaks"}),
        ("add", {"content": "Comb"}),
        ("add", {"content": "A turn"}),
        ("drop", {"id": "m1"}),
    ]


def test_a_check_only_reads_and_the_key_can_go_in_a_named_header(server):
    store(server, save="add", key_header="X-Key").check()
    assert [name for name, _ in server.calls] == ["find"]


@pytest.mark.parametrize("key", ["wrong", None])
def test_a_wrong_or_missing_key_is_refused(server, key):
    assert failure(store(server, key=key)).code == "slot.key_refused"


def test_a_server_that_hangs_times_out(server):
    assert failure(store(server, "/hang", timeout=0.5)).code == "slot.timeout"


def test_the_key_follows_no_redirect(server):
    assert failure(store(server, "/moved")).code == "slot.redirected"
    assert set(server.paths) == {"/moved"}


def test_a_key_that_the_server_echoes_is_hidden(server):
    server.found = [f"bad key {KEY}"]
    assert "bad key [key]" in failure(store(server, "/broken")).message
    assert store(server).recall("key") == ["bad key [key]"]


def test_a_missing_tool_gets_the_list_of_tools_and_an_unclear_one_its_arguments(server):
    assert "find, add, drop, pair" in failure(store(server, save="keep")).message
    assert "left, right" in failure(store(server, save="pair")).message


def test_text_stays_a_value_in_a_template(server):
    text = '", "right": "\\1 {id} {text}\n'
    id = store(server, save="pair", save_arguments='{"left":["{text}"],"right":"{id}"}').save(text)
    assert server.calls == [("pair", {"left": [text], "right": id})]


def test_what_comes_back_is_bounded(server):
    server.found = [f"{number} " + "x" * 5000 for number in range(50)]
    assert [len(text) for text in store(server).recall("x")] == [MAX_CHARACTERS] * MAX_MEMORIES


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either `command` or `url`"),
        ({"url": "http://memory.invalid/mcp"}, "plain http"),
        ({"url": "https://me:word@memory.invalid"}, "credential"),
        ({"url": "https://[oops"}, "not an http"),
        ({"url": "https://memory.invalid", "env": "A"}, "unknown option"),
        ({"url": "https://memory.invalid", "recall_arguments": "{"}, "not JSON"),
        ({"command": "./server"}, "not found"),
        ({"command": "'open"}, "cannot be split"),
    ],
)
def test_wrong_options_are_refused_before_anything_is_reached(options, cause):
    with pytest.raises(BadInput, match=cause):
        McpStore(options | {"recall": "find"}, None, 1)


def test_a_local_server_starts_at_home_with_only_the_named_variables(monkeypatch):
    monkeypatch.setenv("YAK_NAMED", "1")
    monkeypatch.setenv("YAK_OTHER", "1")
    script = (
        "import os, sys; at_home = os.path.samefile('.', os.path.expanduser('~'));"
        "sys.exit(str([at_home, *(name for name in os.environ if 'YAK' in name)]))"
    )
    assert "it wrote: [True, 'YAK_NAMED']" in failure(local(script, env="YAK_NAMED")).message


@pytest.mark.skipif(os.name == "nt", reason="asks ps")
def test_a_local_server_that_hangs_is_ended(tmp_path):
    import mcp  # noqa: F401  Loading it would count against the timeout.

    file = tmp_path / "pid"
    script = f"import os, time; open({str(file)!r}, 'w').write(str(os.getpid())); time.sleep(60)"
    assert failure(local(script, timeout=1.5)).code == "slot.timeout"
    asked = ["ps", "-o", "stat=", "-p", file.read_text(encoding="utf-8")]
    assert subprocess.run(asked, capture_output=True).stdout.strip()[:1] in (b"", b"Z")


def test_a_server_that_floods_is_cut_off(server):
    server.found = ["x" * MAX_BYTES]
    assert "more than 4 MiB" in failure(store(server)).message
    if os.name != "nt":
        flood = "import sys\nwhile True: sys.stdout.write('x' * 65536)"
        assert "more than 4 MiB" in failure(local(flood)).message
