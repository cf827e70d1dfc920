import os
import shlex
from pathlib import Path

import pytest

from ivar_memory.base.user import User
from ivar_memory.context.slots.mcp_store import McpStore
from tests.clients.install import installed_sdk
from tests.hooks.recordings import injected, recorded

pytestmark = pytest.mark.clients

RECIPE = {
    "env": "MEMORY_FILE_PATH",
    "recall": "search_nodes",
    "recall_by": "word",
    "recall_field": "observations",
    "save": "create_entities",
    "save_arguments": '{"entities":[{"name":"{id}","entityType":"-","observations":["{text}"]}]}',
    "remove": "delete_entities",
    "remove_arguments": '{"entityNames":["{id}"]}',
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return installed_sdk(tmp_path_factory.mktemp("npm")) / ".bin" / "mcp-server-memory"


@pytest.fixture
def options(program, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORY_FILE_PATH", str(tmp_path / "memory.jsonl"))
    return RECIPE | {"command": shlex.quote(program.as_posix())}


def test_the_reference_server_saves_recalls_and_removes(options):
    store = McpStore(options, None, 60)
    store.check()
    id = store.save('Yaks bite when "combed"')
    store.save("Deploys are on Fridays")
    assert store.recall("Is it safe to comb yaks?") == ['Yaks bite when "combed"']
    store.remove(id)
    assert store.recall("Yaks or deploys?") == ["Deploys are on Fridays"]


def test_a_slot_on_the_reference_server_is_recalled_on_a_prompt(
    options, repo, tmp_path, monkeypatch
):
    for name in ("XDG_CONFIG_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    settings = Path(User(os.environ).settings_file)
    settings.parent.mkdir()
    settings.write_text('{"stores": ["mcp"]}', encoding="utf-8")
    repo.configure()
    flags = [f"--option={name}={value}" for name, value in options.items()]
    repo.run("slot", "add", "graph", "--store", "mcp", "--timeout", 8, *flags)
    assert repo.json("slot", "check", "graph")["slots"][0]["ok"]
    McpStore(options, None, 60).save("Yaks bite")
    prompt = recorded(repo, "prompt") | {"prompt": "Is it safe to comb yaks?"}
    assert "Yaks bite" in injected(repo, "recall", prompt)
