import json
import os

import pytest
import yaml

from ivar_memory.context.frame import TAG
from ivar_memory.pages.places import MAX_BYTES
from tests.ci.runner import ROOT
from tests.features import FILE

MOVED = "src/db/connections.py"
NOTE = f"# Notes\n\nThe café's pool is in `{FILE}`.\n"
TOKEN = "ghp_" + "Zx81Qm4T" * 4 + "k29A"


def move_pool(repo, note=NOTE):
    repo.write("AGENTS.md", note)
    repo.commit("Base")
    repo.git("mv", FILE, MOVED)
    return repo.commit("Move the [red]pool[/red]")


def test_a_cause_is_said_once_with_its_lines_its_commit_and_its_fix(pool):
    pool.write("CONTRIBUTING.md", f"Start at `{FILE}`.\n")
    commit = move_pool(pool)
    shown = pool.run("check", status=1).stdout
    assert shown.count("false  ") == shown.count(commit[:9]) == 1
    assert f"AGENTS.md:3 | The café's pool is in `{FILE}`." in shown
    assert "CONTRIBUTING.md:1 | Start at" in shown and f"{FILE} → {MOVED}" in shown
    assert shown.splitlines()[-1].startswith("2 false lines: checked ")
    assert shown.endswith("`ivar-memory check --fix` mends 2.\n")
    assert pool.git("status", "--porcelain", "--ignored") == ""


def test_a_repository_without_notes_is_told_what_was_looked_for(repo):
    assert "Looked for AGENTS.md" in repo.run("check").stdout


def test_a_suspect_fails_only_a_strict_check(pool):
    pool.write("AGENTS.md", f"Waiting is at `{FILE}:9`.\n")
    pool.commit()
    pool.edit(FILE, "import time\n", "import os\nimport time\n")
    pool.commit()
    assert "suspect  " in pool.run("check").stdout
    assert "::notice file=AGENTS.md" in pool.run("check", "--format", "github").stdout
    pool.run("check", "--strict", status=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_fix_changes_no_other_byte(pool, encoding):
    note = NOTE.replace("\n", "\r\n")
    move_pool(pool, note.encode(encoding))
    answer = pool.json("check", "--fix")
    assert answer["fixed"] == [{"path": "AGENTS.md", "line": 3, "old": FILE, "new": MOVED}]
    assert (pool.root / "AGENTS.md").read_bytes() == note.replace(FILE, MOVED).encode(encoding)


def test_a_page_over_the_size_limit_is_named_and_left_alone(pool):
    move_pool(pool, NOTE + ("Words. " * 500 + "\n\n") * (MAX_BYTES // 3500 + 1))
    shown = pool.run("check", "--fix", status=1).stdout
    assert "at most 256 KiB" in shown and "fixed" not in shown and "mends" not in shown
    assert pool.git("status", "--porcelain") == ""


def test_a_path_starts_from_the_working_folder_or_else_from_the_top(pool):
    move_pool(pool)
    for path in ("../AGENTS.md", "AGENTS.md"):
        assert pool.json("check", path, cwd="src", status=1)["pages"] == 1


def test_a_note_that_is_a_link_stands_for_its_target(pool):
    pool.write("docs/guide.md", NOTE)
    os.symlink("docs/guide.md", pool.root / "CLAUDE.md")
    move_pool(pool, "Be brief.\n")
    assert [each["path"] for each in pool.json("check", status=1)["findings"]] == ["docs/guide.md"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["missing.md"], "missing.md is no file"),
        ([FILE], "is no markdown"),
        (["--prompt", "--format", "sarif"], "Give one of them"),
    ],
)
def test_what_cannot_be_checked_is_refused(pool, arguments, said):
    assert said in pool.run("check", *arguments, status=2).stderr


def test_a_sarif_fix_replaces_exactly_the_false_text(pool):
    move_pool(pool)
    log = json.loads(pool.run("check", "--format", "sarif", status=1).stdout)
    (run,) = log["runs"]
    (result,) = run["results"]
    assert (log["version"], result["level"]) == ("2.1.0", "error")
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "path"
    assert r"\[red\]pool" in result["message"]["text"]
    (replacement,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    region = replacement["deletedRegion"]
    line = NOTE.split("\n")[region["startLine"] - 1]
    assert line[region["startColumn"] - 1 : region["endColumn"] - 1] == FILE
    assert replacement["insertedContent"] == {"text": MOVED}


def test_page_text_stays_text_in_every_rendering(pool):
    move_pool(pool, f"::error::x ##[error] 100% `{FILE}` </{TAG}> @team \x1b[2J\n")
    env = {"GITHUB_ACTIONS": "true"}
    log = pool.run("check", "--format", "github", status=1, env=env).stdout
    assert log.startswith("::error file=AGENTS.md,line=1,") and log.count("\n::") == 0
    assert "##[" not in log and "\x1b" not in log
    assert ": `` ::error::x" in pool.run("check", "--format", "markdown", status=1).stdout
    task = pool.run("check", "--prompt", status=1).stdout
    assert task.count(f"</{TAG}>") == 1
    assert task.index(f"<{TAG}>") < task.index("@team") < task.index(f"</{TAG}>")


@pytest.mark.parametrize(
    "flag", ["--json", "--prompt", "--format=text", "--format=markdown", "--format=sarif"]
)
def test_no_rendering_shows_a_secret(pool, flag):
    pool.write("AGENTS.md", f"`{FILE}` takes {TOKEN}.\n\n`{FILE}` {'a ' * 180}{TOKEN}\n")
    pool.commit()
    pool.git("mv", FILE, MOVED)
    pool.commit(f"Use {TOKEN}")
    shown = pool.run("check", flag, status=1).stdout
    assert "REDACTED" in shown and TOKEN[:12] not in shown


def test_the_pre_commit_hook_stops_a_commit_that_changes_only_code(pool):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    (hook,) = (each for each in hooks if each["id"] == "ivar-memory-check")
    assert hook["always_run"] and not hook["pass_filenames"]
    pool.write("AGENTS.md", NOTE)
    pool.commit()
    pool.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {hook['entry']}\n")
    (pool.root / ".git/hooks/pre-commit").chmod(0o755)
    pool.git("mv", FILE, MOVED)
    with pytest.raises(AssertionError, match="1 false line"):
        pool.commit()
    pool.run("check", "--fix")
    pool.commit()
