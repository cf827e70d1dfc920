"""A drain of 100,000 events, against parsing the same lines into a bare FTS5 table.

python -m tests.benchmarks.drain_speed [ROUNDS]
"""

import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from ivar_memory.sessions import spool
from ivar_memory.storage.events import TOOL, Event
from tests.benchmarks.timing import Job, in_turns, print_table
from tests.repos import Repo

EVENTS, SESSIONS = 100_000, 200

_BARE = """
import json, os, sqlite3
db = sqlite3.connect(".ivar/bare.db")
db.execute("CREATE VIRTUAL TABLE events USING fts5(text)")
for entry in os.scandir(".ivar/spool/memory"):
    with open(entry.path, encoding="utf-8") as lines:
        rows = ((json.loads(line)["text"],) for line in lines if line != "\\n")
        db.executemany("INSERT INTO events VALUES (?)", rows)
db.commit()
"""
_DRAIN = f"""
from ivar_memory.repo.hall import find_hall
from ivar_memory.sessions.drain import drain
from ivar_memory.storage.memory_db import open_state
hall = find_hall(".", {{}})
with open_state(hall) as db:
    assert drain(hall, db) == {EVENTS}
"""


def fill(hall):
    chance, start = random.Random(1), time.time() - EVENTS
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=6)) for _ in range(5000)]
    for number in range(EVENTS):
        file = f"src/{chance.choice(words)}.py"
        text = " ".join(("Read", file, *chance.choices(words, k=chance.choice((0, 8, 40)))))
        data = {"tool": "Read", "action": "read", "files": [file], "failed": False}
        session = f"{number * SESSIONS // EVENTS:036}"
        spool.append(hall, Event(hall, TOOL, text, start + number, session, "codex", data))


def main(rounds=3):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(Path(folder, "repo"))
        fill(repo.hall)
        saved = shutil.copytree(spool.spool_folder(repo.hall), Path(folder, "saved"))

        def restore():
            for file in repo.root.glob(".ivar/*.db*"):
                file.unlink()
            shutil.copytree(saved, spool.spool_folder(repo.hall), dirs_exist_ok=True)

        jobs = {
            name: Job([sys.executable, "-c", script], repo.root, restore)
            for name, script in (("bare FTS5", _BARE), ("drain", _DRAIN))
        }
        print_table(in_turns(jobs, rounds))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
