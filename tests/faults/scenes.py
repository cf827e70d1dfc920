"""A hall in use, and a scene for each command that writes: it sets the stage and gives the line."""

import json
import shutil

from tests.faults.world import Command

POOL = """
    class Pool:
        def acquire(self):
            return 1


    def flush_all():
        return 2
"""
CONFIRM = "review --confirm --stale gotcha/timeouts=still_valid"
READERS = (
    *("status", "query walrus", "query unanswerable", "related src/pool.py", "review", "timeline"),
    *("session list", "session show earlier", "handoff list", "message list", "context", "suggest"),
    *("export", "pin list", "remember --list", "tidy"),
)


def furnish(world):
    """On a feature, with one stale page, and something of every kind in the local state."""
    repo = world.repo
    repo.write("src/pool.py", POOL)
    repo.page("gotcha/timeouts", "# Timeouts\n\nThe walrus waits in `Pool.acquire`.\n")
    repo.page("concept/pool", "# Pool\n\nSee [[timeouts]], and `flush_all()`.\n")
    repo.page("decision/retries", "# Retries\n\nAfter [[timeouts]] comes `flush_all()`.\n")
    repo.page("gotcha/spare", "# Spare\n\nThe walrus is spare.\n")
    repo.write("AGENTS.md", "# Our rules\n\nBe brief.\n")
    repo.write(".claude/settings.json", '{"model": "ours"}\n')
    world.do("init --provider claude-code")
    repo.commit()
    repo.git("remote", "add", "origin", world.remote.root)
    repo.git("push", "-q", "origin", "main")
    repo.git("switch", "-qc", "feature")
    repo.edit("src/pool.py", "return 1", "return 3")
    repo.commit()
    converse(world, "earlier")
    world.do("session stop earlier")
    (page,) = world.state.glob("memory/session/*.md")
    page.write_text(page.read_text() + "A note of my own.\n")
    world.do("handoff begin --summary 'Half done'")
    world.do("message send 'Rebase first' --to codex")
    world.do("remember 'We deploy on Fridays' --scope hall")
    world.do("remember 'I like tea' --scope user")
    world.do("pin add src/pool.py")
    world.do("slot add team --description 'Who we are'")
    world.do("query walrus")
    converse(world, "earlier")  # It resumes, and this waits in the spool.


def hook(root, session, event, name="capture", **fields):
    payload = {"session_id": session, "cwd": str(root), "hook_event_name": event, **fields}
    return Command(f"{name} --provider claude-code", json.dumps(payload))


def converse(world, session):
    root = world.repo.root
    make = {"tool_name": "Bash", "tool_input": {"command": "make check"}}
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(root / "src/pool.py")}}
    error = "Exit code 1\nPoolExhausted: connection lease starved behind replica barrier"
    world.do(hook(root, session, "UserPromptSubmit", prompt="Mend the pool"))
    world.do(hook(root, session, "PostToolUseFailure", **make, error=error))
    world.do(hook(root, session, "PostToolUse", **edit))
    world.do(hook(root, session, "PostToolUse", **make))


def tool(name, **arguments):
    client = {"name": "test", "version": "1"}
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages)
    return Command("mcp", lines, until='"id":2')


def after(*lines):
    """The last line, once the others have run."""

    def scene(world):
        for line in lines[:-1]:
            world.do(line)
        return lines[-1]

    return scene


def first_init(world):
    world.do("sync --remove")
    shutil.rmtree(world.state)
    for path in ("ivar.json", "docs/memory/README.md"):
        (world.repo.root / path).unlink()
    world.repo.write(".git/hooks/pre-push", "#!/bin/sh\necho ours\n")
    (world.repo.root / ".git/hooks/pre-push").chmod(0o755)
    return "init --provider claude-code --provider codex --pre-push"


def first_write(world):
    shutil.rmtree(world.state)
    return "handoff begin --summary 'The first'"


def renamed_symbol(world):
    world.repo.edit("src/pool.py", "flush_all", "flush_each")
    return "review --fix"


def false_lines(world):
    world.repo.edit("src/pool.py", "flush_all", "flush_each")
    return "check --fix"


def second_receipt(world):
    world.do(CONFIRM)
    world.repo.edit("src/pool.py", "return 3", "return 4")
    return CONFIRM


def damaged_database(world):
    """Only the search index of the events is hit, so that every row can be saved."""
    world.do("status")
    file = world.state / "memory.db"
    data = bytearray(file.read_bytes())
    data[5 * 4096 : 6 * 4096] = b"\xff" * 4096
    file.write_bytes(data)
    return "doctor --fix"


def backup(world):
    world.do("export --output ../backup.json")
    shutil.rmtree(world.state)
    shutil.rmtree(world.repo.root / "docs/memory/gotcha")
    return "import ../backup.json"


def suggestion(world):
    return f"suggest --accept {world.do('suggest')['suggestions'][0]['id']}"


def forgetting(world):
    return f"forget {world.do('remember Briefly --scope hall')['id']}"


def delivery(world):
    world.do(CONFIRM)
    world.repo.commit()
    return f"deliver --fingerprint {world.do('deliver')['fingerprint']}"


def captured(world):
    return hook(world.repo.root, "earlier", "UserPromptSubmit", prompt="One more thing")


def briefed(world):
    return hook(world.repo.root, "later", "SessionStart", "brief", source="startup")


def recalled(world):
    world.do("status")  # It binds the anchors, which a hook never does.
    read = {"tool_name": "Read", "tool_input": {"file_path": str(world.repo.root / "src/pool.py")}}
    return hook(world.repo.root, "earlier", "PostToolUse", "recall", **read)


_NATIVE = "native write build.md --provider claude-code --content"
_PAGE = {"kind": "gotcha", "title": "Spare", "body": "A new walrus.\n" * 1500}

SCENES = {
    "new": after("new product 'A new walrus' --body 'It cites `Pool.acquire`.'"),
    "review --confirm": after(CONFIRM),
    "review --confirm again": second_receipt,
    "review --fix": renamed_symbol,
    "check --fix": false_lines,
    "init": first_init,
    "sync": after("sync --provider codex --provider gemini"),
    "sync --remove": after("sync --remove"),
    "reindex": after("reindex"),
    "doctor --fix": damaged_database,
    "capture": captured,
    "brief": briefed,
    "recall": recalled,
    "drain": after("timeline"),
    "first write": first_write,
    "handoff begin": after("handoff begin --summary 'All done' --pending Ship"),
    "handoff accept": after("handoff accept --session next"),
    "message send": after("message send Hello --to gemini"),
    "message pop": after("message pop --provider codex"),
    "remember": after("remember 'The build needs make' --scope hall"),
    "remember --scope user": after("remember 'Answer in Welsh' --scope user"),
    "forget": forgetting,
    "pin add": after("pin add --text 'Mind the gap'"),
    "pin remove": after("pin remove src/pool.py"),
    "slot add": after("slot add profile --description 'Who I am' --scope user"),
    "slot remove": after("remember 'We are nine' --slot team", "slot remove team"),
    "session stop": after("session stop"),
    "import": backup,
    "export": after("export --format markdown --output ../digest.json"),
    "export --agents-md": after("export --agents-md"),
    "tidy rename": after("tidy rename timeouts waiting"),
    "tidy supersede": after("tidy supersede spare timeouts"),
    "suggest --accept": suggestion,
    "bundle new": after("bundle new reviewer --description Reviews"),
    "native write": after(f"{_NATIVE} Old", f"{_NATIVE} New"),
    "native remove": after(f"{_NATIVE} Old", "native remove build.md --provider claude-code"),
    "deliver": delivery,
    "cleanup": after("cleanup feature --abandon"),
    "memory_write_page": after(tool("memory_write_page", **_PAGE, replace=True)),
    "memory_patch_page": after(tool("memory_patch_page", path="spare", old="is", new="was")),
    "memory_delete_page": after(tool("memory_delete_page", path="spare")),
}
