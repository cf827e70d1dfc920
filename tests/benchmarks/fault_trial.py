"""Faults amid the writes of every command: is anything lost, half written or stuck? Linux only.

python -m tests.benchmarks.fault_trial --kills 1000 --seed 1
python -m tests.benchmarks.fault_trial --kills 0 --full 80 --read-only 80 --garbles 90 --crowd 20

It tries the `ivar_memory` that this Python has installed. `--full` and `--read-only` run on a small
disk of their own, which takes `unshare`.
"""

import argparse
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from tests.faults.crowd import crowd
from tests.faults.garbles import STORES, garble, stock
from tests.faults.scenes import SCENES
from tests.faults.trial import Stage
from tests.faults.world import World

_DISK = "FAULT_TRIAL_DISK"
_MOUNT = f'mount -t tmpfs -o size=16m none "${_DISK}" && exec "$@"'


def strike(folder, seed, plan):
    """`plan` says how often each fault must strike each scene. Misses are judged too."""
    tally, world = Counter(), World(folder)
    with closing(world.launcher):
        stage = Stage(world)
        if any(faults["fill"] for _, faults in plan):
            tally["failed"] += reported(stage.read_unwritable())
        for name, faults in plan:
            script, chance = stage.rehearse(name), random.Random(f"{seed} {name}")
            for fault, times in faults.items():
                while times:
                    outcome = getattr(stage, fault)(script, chance)
                    times -= outcome.struck
                    tally[fault] += outcome.struck
                    tally["midway"] += outcome.midway
                    tally["failed"] += reported(outcome.problems)
    return tally, world.launcher.package


def damage(folder, seed, garbles, rounds):
    tally, world = Counter(), World(folder)
    with closing(world.launcher):
        stage, chance = Stage(world), random.Random(seed)
        stocked = stock(stage)
        for store in islice(cycle([*STORES, *["repo/.ivar/memory.db"] * 5]), garbles):
            tally.update(garble=1, failed=reported(garble(world, stocked, store, chance)))
        if rounds:
            tally.update(round=rounds, failed=reported(crowd(stage, rounds)))
    return tally, world.launcher.package


def reported(problems):
    for problem in problems:
        print(problem, flush=True)
    return int(bool(problems))


def planned(names, seed, **totals):
    names = random.Random(seed).sample(names, len(names))
    for place, name in enumerate(names):
        faults = {fault: len(range(place, total, len(names))) for fault, total in totals.items()}
        if any(faults.values()):
            yield name, faults


def on_small_disk(folder, command):
    return subprocess.call(
        ["unshare", "-Urm", "sh", "-c", _MOUNT, "sh", *command], env=os.environ | {_DISK: folder}
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--full", type=int, default=0, help="times that the disk fills up")
    parser.add_argument("--read-only", type=int, default=0, help="times that a folder is read-only")
    parser.add_argument("--garbles", type=int, default=0, help="files to cut short or garble")
    parser.add_argument("--crowd", type=int, default=0, help="rounds of everything at once")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--scene", action="append", choices=SCENES, help="only this one")
    asked, start = parser.parse_args(), time.monotonic()

    with tempfile.TemporaryDirectory() as folder:
        if (asked.full or asked.read_only) and _DISK not in os.environ:
            return on_small_disk(folder, sys.orig_argv)
        disk = Path(os.environ.get(_DISK, folder))
        jobs = 1 if asked.full else asked.jobs  # One would fill the other's disk.
        totals = {"kill": asked.kills, "fill": asked.full, "freeze": asked.read_only}
        plan = list(planned(asked.scene or list(SCENES), asked.seed, **totals))
        shares = [(disk / str(job), asked.seed, plan[job::jobs]) for job in range(jobs)]
        with multiprocessing.Pool(jobs) as pool:
            results = pool.starmap(strike, [share for share in shares if share[-1]])
        if asked.garbles or asked.crowd:
            results.append(damage(disk / "damage", asked.seed, asked.garbles, asked.crowd))

    tallies, packages = zip(*results, strict=True)
    tally = sum(tallies, Counter())
    print(f"package: {packages[0]}")
    print(
        f"{tally['kill']} kills, {tally['fill']} full disks and {tally['freeze']} read-only folders"
        f" in {len(plan)} scenes; {tally['midway']} left a part done\n"
        f"{tally['garble']} garbled files, {tally['round']} rounds of the crowd\n"
        f"{tally['failed']} failed ({time.monotonic() - start:.0f} s)"
    )
    return bool(tally["failed"])


if __name__ == "__main__":
    sys.exit(main())
