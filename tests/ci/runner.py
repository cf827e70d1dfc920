"""Just enough of GitHub's runner: its checkout, its variables, and a file's own `run` steps."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.repos import Repo

ROOT = Path(__file__).parent.parent.parent
FOLDER = ROOT / ".github/actions/gate"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text(encoding="utf-8"))
INSTALL, GATE = (step for step in ACTION["runs"]["steps"] if "run" in step)


def run_step(step, temp, env, cwd=None, inputs=()):
    given = {name: about["default"] for name, about in ACTION["inputs"].items()} | {"token": ""}
    context = {f"inputs.{name}": value for name, value in (given | dict(inputs)).items()}
    context |= {"runner.temp": str(temp), "steps.python.outputs.python-path": sys.executable}

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], text)

    own = {name: filled(value) for name, value in step.get("env", {}).items()}
    runner = {"GITHUB_ACTION_PATH": str(FOLDER), "RUNNER_OS": "Linux"}
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=cwd or filled(step["working-directory"]),
        env=os.environ | runner | env | own,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def check(origin, temp, name, ref, event, api="", partial=False, **inputs):
    """Check `ref` out at depth 1 and run the gate's step: its status, log and summary."""
    job = origin.root.parent / os.urandom(4).hex()
    clone, commit = Repo.create(job / "workspace"), origin.git("rev-parse", ref)
    local = ref.replace("refs/heads/", "refs/remotes/origin/").replace("/pull/", "/remotes/pull/")
    clone.git("remote", "add", "origin", origin.root.as_uri())
    clone.git(
        "fetch",
        "-qn",
        "--depth=1",
        *["--filter=blob:none"] * partial,
        "origin",
        f"+{commit}:{local}",
    )
    branch = ["-B", ref.removeprefix("refs/heads/")] if ref.startswith("refs/heads/") else []
    clone.git("checkout", "-q", *branch, local)

    event = {"repository": {"default_branch": "main"}} | event
    (job / "event.json").write_text(json.dumps(event), encoding="utf-8")
    env = {
        "CI": "true",
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": api,
        "GITHUB_BASE_REF": "main" if "pull_request" in event else "",
        "GITHUB_EVENT_NAME": name,
        "GITHUB_EVENT_PATH": str(job / "event.json"),
        "GITHUB_REF": ref,
        "GITHUB_REPOSITORY": "team/project",
        "GITHUB_SHA": commit,
        "GITHUB_STEP_SUMMARY": str(job / "summary.md"),
        "GITHUB_WORKSPACE": str(clone.root),
    }
    done = run_step(GATE, temp, env, inputs=inputs)
    assert "Traceback" not in done.stdout, done.stdout
    assert clone.git("status", "--porcelain") == ""
    return done.returncode, done.stdout, (job / "summary.md").read_text(encoding="utf-8")
