"""A repository, its remote and a home folder, which can be looked at and put back as they were."""

import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from tests.repos import Repo, scratch_environment

_ROWS = {
    "queue": "kind, state, feature, content",
    "entries": "kind, slot, agent, text, data",
    "observations": "key, event, text",
}
_RANDOM = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+Z?|-[0-9a-f]{12})?|\b[a-z]{1,3}-[0-9a-f]{8,10}\b")
EVENT = "event"


class Command(NamedTuple):
    line: str
    stdin: str = ""
    until: str = ""


class Done(NamedTuple):
    status: int
    stdout: str
    stderr: str
    steps: dict[str, int]

    @property
    def answer(self):
        """What the command, or the last tool call, said; None if it did not get to say it."""
        with suppress(ValueError, LookupError):
            if '"jsonrpc"' not in self.stdout:
                return json.loads(self.stdout)
            return json.loads(self.stdout.splitlines()[1])["result"]["structuredContent"]
        return None


class Launcher:
    """The process of `launcher.py`. `package` is where it found `ivar_memory`."""

    def __init__(self, environment):
        kept = {name: os.environ[name] for name in os.environ if name.startswith("PYTHON")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("launcher.py")],
            env=kept | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.package = json.loads(self._process.stdout.readline())

    def run(self, cwd, command, **more):
        line, stdin, until = Command(command) if isinstance(command, str) else command
        arguments = shlex.split(line) + ([] if stdin else ["--json"])
        request = {"cwd": str(cwd), "arguments": arguments, "stdin": stdin, "until": until}
        print(json.dumps(request | more), file=self._process.stdin, flush=True)
        return Done(**json.loads(self._process.stdout.readline()))

    def close(self):
        self._process.communicate()


class World:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.home = self.folder / "home"
        self.home.mkdir(parents=True)
        self.environment = scratch_environment(self.home)
        self.launcher = Launcher(self.environment)
        self.repo = Repo.create(self.folder / "repo", "-b", "main")
        self.remote = Repo.create(self.folder / "remote.git", "--bare", "-b", "main")
        self.state = self.repo.root / ".ivar"
        for name, value in (("name", "Test"), ("email", "test@example.invalid")):
            self.repo.git("config", f"user.{name}", value)

    def run(self, command, **more):
        return self.launcher.run(self.repo.root, command, **more)

    def do(self, command):
        """Run a command that must succeed, and give its answer."""
        done = self.run(command)
        assert done.status == 0 and "error" not in (done.answer or {}), (command, done)
        return done.answer

    def save(self):
        """Each file's mode and bytes, and None for each folder."""
        return {
            path: None if path.is_dir() else (path.stat().st_mode, path.read_bytes())
            for path in self.folder.rglob("*")
        }

    def restore(self, saved):
        """In place: the tool knows its own folders by their inodes, and distrusts a copy."""
        present = self.save()
        for path in sorted(present, reverse=True):
            if path not in saved or saved[path] != present[path]:
                path.unlink() if present[path] else path.rmdir()
        for path, file in sorted(saved.items()):
            if file is None:
                path.mkdir(exist_ok=True, mode=0o700)
            elif file != present.get(path):
                path.write_bytes(file[1])
                path.chmod(file[0])

    def facts(self):
        """All that a person could lose, read without the tool. Ids and times are blanked."""
        found = Counter()
        for path in self._files():
            with suppress(FileNotFoundError):
                name, text = path.relative_to(self.folder), path.read_text(errors="replace")
                if "/memory/session/" in str(name):  # Only the notes are a person's.
                    text = text.partition("## Notes\n")[2]
                found["file", _RANDOM.sub("…", str(name)), _RANDOM.sub("…", text)] += bool(
                    text or "/memory/session/" not in str(name)
                )
        for repo in (self.repo, self.remote):
            refs = repo.git("for-each-ref", "refs/heads", "refs/ivar").splitlines()
            found.update(("ref", repo.root.name, ref) for ref in refs)
        events = dict(self._spooled())
        for file in (self.state / "memory.db", *self.home.rglob("user.db")):
            for table, *row in _rows(file):
                if table == "observations":
                    events[row[0]] = row[1:]
                else:
                    found[table, file.name, _RANDOM.sub("…", repr(row))] += 1
        found.update((EVENT, name, _RANDOM.sub("…", text)) for name, text in events.values())
        return +found

    def _files(self):
        """What `git add -A` would take, and what else the tool writes for people."""
        listed = self.repo.git("ls-files", "-zco", "--exclude-standard").split("\0")
        yield from (self.repo.root / path for path in listed if path)
        yield from self.state.glob("memory/session/*.md")
        yield from self.repo.root.glob(".git/hooks/pre-push*")
        yield from self.folder.glob("*.json")
        yield from self.home.rglob("*.md")

    def _spooled(self):
        for file in self.state.glob("spool/memory/*.jsonl"):
            for line in file.read_bytes().split(b"\n"):
                with suppress(ValueError):
                    event = json.loads(line)
                    yield event["id"], (event["event"], event["text"])


def _rows(file):
    """From a copy, so that it is left to the tool to recover the file. Damage hides rows."""
    with tempfile.TemporaryDirectory() as folder:
        for part in file.parent.glob(f"{file.name}*"):
            shutil.copy(part, folder)
        with closing(sqlite3.connect(Path(folder, file.name))) as db:
            db.execute("PRAGMA synchronous = OFF")
            for table, columns in _ROWS.items():
                with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
                    yield from db.execute(f"SELECT '{table}', {columns} FROM {table}")
