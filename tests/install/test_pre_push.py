import os
import shutil
import subprocess
import sys

import pytest

from tests.features import FILE, POOL, double_timeout, start
from tests.repos import Repo

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the hooks here rely on POSIX modes")

HOOK = ".git/hooks/pre-push"
EARLIER = {
    "shell": '#!/bin/sh\n{ echo "$1"; cat; } > .git/heard\n',
    "python": f"#!{sys.executable}\nimport sys\n"
    "open('.git/heard', 'w').write(sys.argv[1] + '\\n' + sys.stdin.read())\n",
}


@pytest.fixture
def feature(repo, tmp_path):
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote", "--bare").root)
    repo.write(FILE, POOL)
    repo.run("init")
    start(repo, "`Pool.acquire` gives up at the timeout.")
    repo.git("push", "-q", "origin", "main")
    double_timeout(repo)
    repo.commit()
    return repo


def push(repo, *refs, **env):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    command = [shutil.which("git"), "push", "origin", *refs]
    env = os.environ | {"PATH": path} | env
    return subprocess.run(command, cwd=repo.root, env=env, capture_output=True, encoding="utf-8")


def test_the_hook_judges_the_commit_being_pushed_and_no_tag_or_deletion(feature):
    assert feature.json("init", "--pre-push")["changed"] == [HOOK]
    assert feature.json("init", "--pre-push")["changed"] == []
    feature.git("tag", "v1")
    feature.git("switch", "-q", "main")
    refused = push(feature, "main:other", "feature")
    assert refused.returncode == 1 and "gotcha/timeouts" in refused.stderr
    assert push(feature, "v1").returncode == 0
    assert push(feature, "feature", IVAR_MEMORY_SKIP="the site is down").returncode == 0
    assert push(feature, ":feature").returncode == 0
    assert HOOK in feature.json("sync", "--remove")["changed"]
    assert os.listdir(feature.root / ".git/hooks") == []


@pytest.mark.parametrize("kind", EARLIER)
def test_an_earlier_hook_keeps_its_input_and_comes_back_as_it_was(feature, kind):
    feature.write(HOOK, EARLIER[kind])
    os.chmod(feature.root / HOOK, 0o755)
    feature.run("init", "--pre-push")
    assert push(feature, "main:other").returncode == 0
    line = f"refs/heads/main {feature.git('rev-parse', 'main')} refs/heads/other {'0' * 40}"
    assert feature.read(".git/heard") == f"origin\n{line}\n"
    feature.run("sync", "--remove")
    assert feature.read(HOOK) == EARLIER[kind] and os.access(feature.root / HOOK, os.X_OK)
    assert os.listdir(feature.root / ".git/hooks") == ["pre-push"]


def test_a_shared_hook_lets_a_person_without_the_tool_push_and_says_so(feature):
    feature.git("config", "core.hooksPath", ".githooks")
    assert feature.json("init", "--pre-push")["changed"] == [".githooks/pre-push"]
    assert push(feature, "feature").returncode == 1
    done = push(feature, "feature", PATH=os.path.dirname(shutil.which("sh")))
    assert done.returncode == 0 and "ivar-memory is not on PATH" in done.stderr


def test_hooks_outside_the_repository_are_left_alone(repo, tmp_path):
    repo.git("config", "core.hooksPath", tmp_path / "everyone")
    error = repo.json("init", "--pre-push", status=2)["error"]
    assert error["code"] == "hook.path_outside" and "ivar-memory gate" in error["hint"]
    assert not (tmp_path / "everyone").exists() and not (repo.root / "ivar.json").exists()


def test_a_delivery_that_skips_the_review_gets_past_the_hook_and_is_recorded_once(feature):
    feature.run("init", "--pre-push")
    env = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    deliver = ("deliver", "--skip-memory-review", "the site is down")
    fingerprint = feature.json(*deliver)["fingerprint"]
    assert feature.json(*deliver, "--fingerprint", fingerprint, env=env)["applied"]
    pushes = feature.json("timeline", "--event", "delivery.push", "--feature", "feature")
    assert len(pushes["events"]) == 1
