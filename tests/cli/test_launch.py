"""`launch`, with stand-ins for the clients as the only programs on PATH."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ivar_memory.providers.hook_event import HookEvent
from ivar_memory.sessions.capture import event_of
from ivar_memory.sessions.drain import waiting_files
from ivar_memory.sessions.spool import append
from ivar_memory.storage import memory_db
from tests.repos import COMMAND

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The stand-ins are shell scripts.")

REPORT = "import json,os,sys; print(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]))"
SERVER = """
    [servers.docs]
    command = "docs-server"
    env = { DOCS = "${DOCS_VALUE}" }
"""


class Desk:
    """A repository with a bundle, a home folder, and the stand-ins."""

    def __init__(self, repo, home):
        self.repo, self.home = repo, home
        (home / "bin").mkdir(parents=True)
        self.env = {"HOME": str(home), "PATH": str(home / "bin")}
        self.stand_in(f'exec {shlex.join([sys.executable, "-c", REPORT])} "$@"')
        self.bundle()
        repo.write(".agents/bundles/reviewer/instructions.md", "Review with care.")

    def stand_in(self, script):
        for name in ("claude", "codex"):
            (self.home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
            (self.home / "bin" / name).chmod(0o755)

    def bundle(self, toml=""):
        self.repo.write(".agents/bundles/reviewer/bundle.toml", toml)

    def wire(self):
        self.repo.run("init", "--provider", "claude-code", "--provider", "codex")

    def run(self, *words, **options):
        return self.repo.run(*words, **options | {"env": self.env | options.get("env", {})})

    def launch(self, *words, provider="claude-code", **options):
        return self.run("launch", "--provider", provider, *words, **options)

    def started(self, *words, **options):
        """The stand-in's arguments, folder and environment."""
        return json.loads(self.launch(*words, **options).stdout)

    def preview(self, *words, **options):
        return json.loads(self.launch("--dry-run", "--json", *words, **options).stdout)

    def converse(self, session, provider="claude-code", agent="reviewer", kinds=None):
        for kind in kinds or ("started", "prompted"):
            moment = HookEvent(kind, "", session, "")
            moment.prompt = f"Task of {session}"
            append(self.repo.hall, event_of(self.repo.hall, provider, moment, time.time(), agent))
            time.sleep(0.002)
        kept = self.home / ".claude/projects/any" / f"{session}.jsonl"
        if provider == "codex":
            kept = self.home / ".codex/sessions/2030/01/01" / f"rollout-0-{session}.jsonl"
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.touch()
        return kept

    def hook(self, verb, session, env, provider="codex"):
        payload = {"hook_event_name": "SessionStart", "session_id": session, "source": "resume"}
        done = self.run(verb, "--provider", provider, stdin=json.dumps(payload), env=env)
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

    @property
    def launches(self):
        mac = sys.platform == "darwin"
        data = "Library/Application Support" if mac else ".local/share"
        return self.home / data / "ivar-memory/launches"


@pytest.fixture
def desk(repo, tmp_path):
    return Desk(repo, tmp_path / "home")


def given(arguments, flag):
    return Path(next(word for word in arguments if word.startswith(flag)).partition("=")[2])


def test_the_client_starts_at_the_top_with_the_bundle_in_a_private_file(desk):
    desk.bundle('context = ["docs/a.md"]')
    desk.repo.write("docs/a.md", "The context.")
    arguments, folder, env = desk.started("reviewer", "--", "-p", "hi", cwd="docs")
    file = given(arguments, "--append-system-prompt-file")
    assert file.read_text("utf-8").split("\n\n") == [
        "Review with care.",
        "# Context file: docs/a.md",
        "The context.",
    ]
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert (arguments[-2:], folder) == (["-p", "hi"], str(desk.repo.root))
    assert env["IVAR_MEMORY_AGENT"] == "reviewer"


def test_no_bundle_means_the_plain_client_with_every_word_after_the_dashes(desk):
    words = ["--help", "--json", "--", "reviewer"]
    arguments, _, env = desk.started("--", *words)
    assert (arguments, env.get("IVAR_MEMORY_AGENT")) == (words, None)
    assert "usage.invalid" in desk.launch("reviewer", "stray", status=2).stderr


def test_the_client_takes_over_the_process_and_its_exit_status(desk):
    desk.stand_in("echo $$; exit 7")
    command = [*COMMAND, "launch", "--provider", "codex"]
    client = subprocess.Popen(command, cwd=desk.repo.root, env=desk.env, stdout=subprocess.PIPE)
    assert (int(client.communicate()[0]), client.returncode) == (client.pid, 7)


@pytest.mark.parametrize("name", ["PIPE", "TERM"])
def test_signals_have_their_default_effect(desk, name):
    desk.stand_in(f"kill -{name} $$; echo survived")
    assert desk.launch(status=-getattr(signal, f"SIG{name}")).stdout == ""


def test_a_client_in_the_repository_is_never_started(desk):
    (desk.home / "bin/claude").rename(desk.repo.root / "claude")
    path = os.pathsep.join(["", ".", str(desk.repo.root), desk.env["PATH"]])
    assert "launch.client_missing" in desk.launch(status=3, env={"PATH": path}).stderr


def test_a_client_that_cannot_start_leaves_no_files(desk):
    (desk.home / "bin/claude").write_bytes(b"\0")
    assert "launch.failed" in desk.launch("reviewer", status=3).stderr
    assert list(desk.launches.iterdir()) == []


def test_unknown_names_get_the_known_ones(desk):
    assert "reviewer" in desk.launch("nobody", status=2).stderr
    assert "opencode" in desk.launch("--dry-run", provider="nothing", status=2).stderr


def test_servers_need_approval_and_their_variables(desk):
    desk.bundle(SERVER)
    refusal = desk.launch("reviewer", status=1).stderr
    assert "docs-server" in refusal
    assert "bundle approve reviewer" in refusal
    desk.run("bundle", "approve", "reviewer")
    assert "${DOCS_VALUE}, which is not set" in desk.launch("reviewer", status=2).stderr
    arguments, *_ = desk.started("reviewer", env={"DOCS_VALUE": "plum"})
    servers = json.loads(given(arguments, "--mcp-config").read_bytes())["mcpServers"]
    assert servers["docs"]["env"] == {"DOCS": "plum"}


@pytest.mark.parametrize("provider", ["claude-code", "codex", "opencode"])
def test_a_dry_run_shows_no_secret_and_writes_nothing(desk, provider):
    secret = "Zq8" + "x7Lm2Vb9Tr4Kd"
    desk.bundle(SERVER + f'    args = ["--token", "{secret}"]\n')
    desk.converse("spooled", "codex")
    before = sorted(desk.home.parent.rglob("*"))
    for form in ([], ["--json"]):
        words = ["reviewer", "--dry-run", *form]
        shown = desk.launch(*words, provider=provider, env={"DOCS_VALUE": "plum"}).stdout
        assert "plum" not in shown
        assert secret not in shown
        assert "[REDACTED:DOCS_VALUE]" in shown
        assert "bundle approve reviewer" in shown
    assert sorted(desk.home.parent.rglob("*")) == before


def test_standing_context_is_left_to_the_hooks_where_they_are_wired(desk):
    desk.repo.run("remember", "Tabs are banned", "--agent", "reviewer")
    bare = desk.preview("reviewer")
    assert "Tabs are banned" in bare["instructions"]
    assert "not wired for claude-code" in bare["notes"][0]
    assert desk.preview("reviewer", "--agent", "other")["standing"] == ""
    desk.wire()
    wired = desk.preview("reviewer")
    assert (wired["instructions"], wired["notes"]) == ("Review with care.", [])
    assert "Tabs are banned" in wired["standing"]


def test_a_launch_resumes_the_latest_conversation_of_that_agent(desk):
    desk.converse("older")
    desk.converse("latest")
    desk.converse("plain", agent="")
    desk.converse("unasked", kinds=["started"])
    desk.converse("subagent", kinds=["prompted"])
    assert "--resume=latest" in desk.started("reviewer")[0]
    assert desk.preview()["resume"] == "plain"
    assert desk.preview("reviewer", "--new")["resume"] is None
    assert desk.preview("reviewer", "--session", "old")["resume"] == "older"


def test_a_dry_run_sees_the_spool_and_leaves_it_there(desk):
    desk.wire()
    desk.converse("stored")
    desk.run("session", "list")
    desk.converse("spooled")
    assert desk.preview("reviewer")["resume"] == "spooled"
    assert waiting_files(desk.repo.hall)
    with memory_db.open_state(desk.repo.hall) as db:
        assert db.execute("SELECT id FROM sessions").fetchall() == [("stored",)]


def test_a_conversation_in_the_clients_own_arguments_wins(desk):
    desk.converse("latest")
    shown = desk.preview("reviewer", "--", "--resume", "mine")
    assert (shown["resume"], shown["command"][-2:]) == (None, ["--resume", "mine"])


@pytest.mark.parametrize(("reply", "status"), [(b"y\n", 7), (b"n\n", 1)])
def test_a_terminal_is_asked_before_servers_start(desk, reply, status):
    desk.bundle(SERVER)
    desk.stand_in("exit 7")
    keyboard, terminal = os.openpty()
    os.write(keyboard, reply)
    done = subprocess.run(
        [*COMMAND, "launch", "reviewer", "--provider", "claude-code"],
        cwd=desk.repo.root,
        env=desk.env | {"DOCS_VALUE": "plum"},
        stdin=terminal,
        stdout=terminal,
        timeout=60,
    )
    shown = os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, b"docs-server" in shown) == (status, True)


def test_another_worktree_does_not_resume_it(desk, tmp_path):
    desk.repo.commit()
    desk.converse("here")
    desk.repo.git("worktree", "add", tmp_path / "other")
    assert desk.preview("reviewer", cwd=tmp_path / "other")["resume"] is None


def test_a_later_conversation_in_another_client_brings_its_checkpoint(desk):
    desk.converse("first")
    moved = desk.preview("reviewer", provider="codex")
    assert moved["resume"] is None
    assert "It was asked: Task of first" in moved["instructions"]
    desk.converse("second", "codex")
    back = desk.preview("reviewer")
    assert back["resume"] == "first"
    assert "It was asked: Task of second" in back["instructions"]
    assert "launch.wrong_provider" in desk.launch("--session", "second", status=2).stderr


def test_a_conversation_that_is_gone_is_named_with_the_way_on(desk):
    desk.converse("lost").unlink()
    shown = desk.preview("reviewer")
    assert shown["resume"] is None
    assert "no longer has the conversation lost" in shown["notes"][0]
    assert "Task of lost" in shown["instructions"]
    assert "--new" in desk.launch("--session", "lost", status=2).stderr


def test_instructions_that_a_resume_ignores_reach_that_conversation_once(desk):
    desk.wire()
    desk.converse("mine", "codex")
    *_, env = desk.started("reviewer", provider="codex")
    briefs = [desk.hook("brief", session, env) for session in ("other", "mine", "mine")]
    assert ["Review with care." in brief for brief in briefs] == [False, True, False]


def test_instructions_too_long_for_the_brief_are_named_in_it(desk):
    desk.wire()
    desk.converse("mine", "codex")
    desk.repo.write(".agents/bundles/reviewer/instructions.md", "Review. " * 2000)
    brief = desk.hook("brief", "mine", desk.started("reviewer", provider="codex")[2])
    assert len(brief) < 1000
    assert Path(brief.rpartition("now: ")[2]).read_text("utf-8").count("Review.") == 2000


def test_capture_records_the_agent_and_a_plain_resume_keeps_it(desk):
    desk.repo.configure()
    desk.hook("capture", "named", {"IVAR_MEMORY_AGENT": "reviewer"})
    desk.hook("capture", "named", {})
    desk.hook("capture", "plain", {})
    for agent, session in (("Reviewer", "named"), ("codex", "plain")):
        found = desk.repo.json("session", "list", "--agent", agent)["sessions"]
        assert [(each["id"], each["agent"]) for each in found] == [(session, agent.lower())]


def test_sessions_of_an_older_database_belong_to_their_provider(repo, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(memory_db, "MIGRATIONS", memory_db.MIGRATIONS[:3])
        with memory_db.open_state(repo.hall) as db:
            db.execute("INSERT INTO sessions VALUES ('s', 'codex', '', '', '', '', 0, 0, 1, '', 0)")
            values = "1, 'k', '', 'session.started', 's', 'codex', '', '', '', '{}'"
            db.execute(f"INSERT INTO observations VALUES ({values})")
    with memory_db.open_state(repo.hall) as db:
        assert db.execute("SELECT agent FROM sessions").fetchall() == [("codex",)]


def test_a_skill_is_copied_without_what_a_linked_folder_leads_to(desk):
    desk.bundle('skills = ["pdf"]')
    desk.repo.write(".agents/skills/pdf/SKILL.md", "Read PDFs.")
    desk.repo.write("other/file", "")
    (desk.repo.root / ".agents/skills/pdf/link").symlink_to(desk.repo.root / "other")
    copy = given(desk.started("reviewer")[0], "--plugin-dir") / "skills/pdf"
    assert os.listdir(copy) == ["SKILL.md"]


def test_old_folders_go_unless_their_client_still_runs(desk):
    running, ended, recent = f"{os.getpid()}-a", "99999999-a", "99999999-b"
    for name in (running, ended, recent):
        (desk.launches / name).mkdir(parents=True)
    for name in (running, ended):
        os.utime(desk.launches / name, (0, 0))
    desk.launch()
    assert sorted(os.listdir(desk.launches)) == sorted([running, recent])
