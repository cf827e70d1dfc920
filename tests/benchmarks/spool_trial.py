"""Writers in bursts, and drains that are killed at random: is each event stored exactly once?

python -m tests.benchmarks.spool_trial
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ivar_memory.sessions.drain import drain
from ivar_memory.storage.memory_db import open_state
from tests.repos import Repo

_WRITER = """
import random, sys, time
from ivar_memory.storage.events import Event
from ivar_memory.repo.hall import find_hall
from ivar_memory.sessions.spool import append
hall, writer, count = find_hall(".", {}), int(sys.argv[1]), int(sys.argv[2])
random.seed(writer)
for number in range(count):
    text = f"{writer}-{number} " + "x" * random.choice((10, 200, 4000))
    append(hall, Event(hall, "session.tool", text, time.time(), f"s{writer % 3}"))
    if random.random() < 0.02:
        time.sleep(random.random() * 0.2)
"""
_DRAINER = """
from ivar_memory.repo.hall import find_hall
from ivar_memory.sessions.drain import drain
from ivar_memory.storage.memory_db import open_state
hall = find_hall(".", {})
print(flush=True)
with open_state(hall) as db:
    while True:
        drain(hall, db)
"""


class Outcome(NamedTuple):
    """`miscounted` is how far the sessions' own counts are from the events."""

    stored: int
    lost: int
    doubled: int
    miscounted: int
    kills: int


def trial(repo, writers, events, least_kills=0):
    def start(script, *arguments, **options):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        return subprocess.Popen(command, cwd=repo.root, **options)

    chance, kills, each = random.Random(1), 0, events // writers
    writing = [start(_WRITER, number, each) for number in range(writers)]
    while kills < least_kills or any(writer.poll() is None for writer in writing):
        drainers = [start(_DRAINER, stdout=subprocess.PIPE) for _ in range(2)]
        for drainer in drainers:
            with drainer:
                drainer.stdout.readline()
                time.sleep(chance.random() * 0.15)
                is_alive = drainer.poll() is None
                drainer.kill()
            kills += is_alive
        assert kills % 2 == 0, "a drain ended by itself"
    assert [writer.wait() for writer in writing] == [0] * writers

    with open_state(repo.hall) as db:
        drain(repo.hall, db)
        found = Counter(text.split()[0] for (text,) in db.execute("SELECT text FROM observations"))
        (counted,) = db.execute("SELECT sum(events) FROM sessions").fetchone()
        db.execute("INSERT INTO observed (observed, rank) VALUES ('integrity-check', 1)")
    sent = {f"{writer}-{number}" for writer in range(writers) for number in range(each)}
    total = found.total()
    return Outcome(total, len(sent - found.keys()), total - len(found), counted - total, kills)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        outcome = trial(Repo.create(Path(folder, "repo")), writers=16, events=50_000)
    print(outcome)
    sys.exit(bool(outcome.lost or outcome.doubled or outcome.miscounted))
