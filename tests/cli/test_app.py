import json
import os
import subprocess

import pytest

from tests.repos import COMMAND

posix = pytest.mark.skipif(os.name == "nt", reason="redirects as a POSIX shell does")


def in_shell(repo, redirection, *arguments):
    return subprocess.run(
        ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, *arguments],
        cwd=repo.root,
        capture_output=True,
        encoding="utf-8",
    )


def test_help_starts_with_the_everyday_commands(repo):
    text = repo.run("help").stdout
    assert text == repo.run().stdout
    places = [text.index(f" {name}  ") for name in ("init", "query", "gate", "lint", "capture")]
    assert places == sorted(places)


@pytest.mark.parametrize("words", [["help", "pin"], ["pin", "add", "-h"], ["capture", "-h"]])
def test_help_has_an_example_however_it_is_asked_for(repo, words):
    assert "Example: ivar-memory " in repo.run(*words).stdout


def test_a_group_alone_names_its_commands(repo):
    assert repo.json("session", status=2)["error"]["code"] == "usage.invalid"
    assert "list, show, stop" in repo.run("session", status=2).stderr


@posix
def test_a_finding_keeps_its_status_when_the_reader_has_left(repo):
    repo.page("gotcha/a", "See [[nothing]].")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "lint"], cwd=repo.root, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("words", [["query", "x"], ["status", "--json"], ["export"]])
def test_output_that_cannot_be_written_is_an_error_on_standard_error(repo, words):
    done = in_shell(repo, ">/dev/full", *words)
    assert done.returncode == 3
    assert done.stderr.startswith("error: ") and "Exception" not in done.stderr


@posix
def test_closed_streams_do_no_harm(repo):
    assert in_shell(repo, "<&- >&- 2>&-", "new", "gotcha", "Closed", "--json").returncode == 0
    assert repo.json("show", "closed")["title"] == "Closed"


@pytest.mark.parametrize("runner", ["GITHUB_ACTIONS", "TF_BUILD"])
def test_a_page_gives_a_ci_runner_no_command(repo, runner):
    body = "::error::no\n  ::stop-commands::x\nsay ##[error]no and ##vso[task.complete]\n"
    repo.page("gotcha/loud", body.encode())
    text = repo.run("show", "loud", env={runner: "true"}).stdout
    as_json = repo.run("show", "loud", "--json").stdout
    assert body in text.replace("\u200b", "")
    assert json.loads(as_json)["body"] == body
    for line in (text + as_json).splitlines():
        assert not line.lstrip().startswith("::") and "##[" not in line and "##vso[" not in line


def test_a_command_line_from_habit_works_or_says_what_to_type(repo):
    assert json.loads(repo.run("--json", "list").stdout) == {"pages": []}
    assert "ivar-memory query" in repo.run("search", "pool", status=2).stderr
    assert "in quotes" in repo.run("new", "gotcha", "Two", "words", status=2).stderr
    assert "new [OPTIONS] KIND TITLE" in repo.run("new", "-h").stdout
