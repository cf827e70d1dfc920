"""Time `launch --dry-run` with a full bundle, standing context and 500 past sessions.

python -m tests.benchmarks.launch_speed [--rounds N]
"""

import argparse
import compileall
import os
import sys
import tempfile
import time
from pathlib import Path

import ivar_memory
from ivar_memory.providers.hook_event import HookEvent
from ivar_memory.sessions.capture import event_of
from ivar_memory.sessions.spool import append
from tests.benchmarks.timing import Job, in_turns, print_table
from tests.repos import COMMAND, Repo, scratch_environment

CLIENTS = ("claude-code", "codex", "gemini", "opencode")
BUNDLE = """
    context = ["docs/architecture.md"]
    skills = ["pdf"]

    [servers.docs]
    command = "docs-server"
    env = { DOCS_HOME = "${HOME}" }
"""


def hall_with_history(root, sessions):
    repo = Repo.create(root)
    repo.run("init", *(f"--provider={client}" for client in CLIENTS))
    repo.write(".agents/bundles/reviewer/bundle.toml", BUNDLE)
    repo.write(".agents/bundles/reviewer/instructions.md", "Review each change with care.\n" * 50)
    repo.write(".agents/skills/pdf/SKILL.md", "Read PDFs.")
    repo.write("docs/architecture.md", "A layer imports only from those below it.\n" * 200)
    repo.run("bundle", "approve", "reviewer")
    repo.run("remember", "Tabs are banned")
    repo.run("pin", "add", "docs/architecture.md")
    hall = repo.hall
    for number in range(sessions):
        for kind in ("started", "prompted"):
            moment = HookEvent(kind, "", f"session-{number}", "")
            client = CLIENTS[number % len(CLIENTS)]
            append(hall, event_of(hall, client, moment, time.time(), "reviewer"))
        if number == sessions - 10:  # The last few stay in the spool.
            repo.run("session", "list")
    return repo


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    compileall.compile_dir(Path(ivar_memory.__file__).parent, quiet=1)  # As `pip install` does.
    with tempfile.TemporaryDirectory() as scratch:
        environment = scratch_environment(Path(scratch))
        os.environ.clear()
        os.environ.update(environment)
        root = hall_with_history(Path(scratch, "repo"), 500).root
        jobs = {"import typer, sqlite3": Job([sys.executable, "-c", "import typer, sqlite3"])}
        for client in CLIENTS:
            command = [*COMMAND, "launch", "reviewer", "--provider", client, "--dry-run"]
            jobs[f"launch --dry-run, {client}"] = Job(command, root)
        print_table(in_turns(jobs, options.rounds))


if __name__ == "__main__":
    main()
