"""Give each reader far more than its limit. Every answer must come in 10 s and 500 MB.

python -m tests.benchmarks.limits_trial
"""

import os
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import Job, run_once
from tests.repos import COMMAND, Repo, scratch_environment

MOST_SECONDS, MOST_MEGABYTES = 10, 500
MB = 1 << 20
PAGE = "docs/memory/gotcha/large.md"
HOOK = ["capture", "--provider", "claude-code"]
ALIASES = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(9))

# What is tried: its file (None is standard input), the content, the command and its exit status.
CASES = {
    "a page of 100 MB": (PAGE, lambda: "word " * 20 * MB, ["lint"], 1),
    "a page of open images": (PAGE, lambda: "![" * 130_000, ["lint"], 0),
    "a page of table rows": (PAGE, lambda: "a|b\n-|-\n" + "a|b\n" * 65_000, ["lint"], 0),
    "a page of nested quotes": (PAGE, lambda: "> " * 130_000, ["lint"], 0),
    "nested front matter": (PAGE, lambda: f"---\na: {'[' * 30_000}\n---\n", ["lint"], 1),
    "aliases in front matter": (PAGE, lambda: f"---\nk0: &k0 x\n{ALIASES}---\n", ["lint"], 1),
    "a body of 100 MB": (None, lambda: "x" * 100 * MB, ["new", "gotcha", "A", "--body", "-"], 2),
    "an ivar.json of 100 MB": ("ivar.json", lambda: " " * 100 * MB, ["status"], 2),
    "a nested ivar.json": ("ivar.json", lambda: "[" * 500_000, ["status"], 2),
    "a .env of 100 MB": (".env", lambda: "A_KEY=0123456789\n" * 6 * MB, ["lint"], 0),
    "a cited file of 20 MB": ("pool.py", lambda: "a = 1\n" * 3_500_000, ["gate"], 1),
    "a cited array of 2 MB": ("pool.py", lambda: "a = [\n" + "1,\n" * 690_000 + "]", ["gate"], 1),
    "deeply nested code": ("pool.py", lambda: "a = " + "(\n" * 250_000, ["gate"], 1),
    "a receipt of 100 MB": ("docs/memory/.reviews/a.json", lambda: "[" * 100 * MB, ["gate"], 0),
    "a query of 100 KB": (None, str, ["query", " ".join(f"w{n}" for n in range(16_000))], 0),
    "queries of 100 MB": ("q.jsonl", lambda: "{}\n" * 33 * MB, ["eval", "q.jsonl"], 2),
    "a payload of 100 MB": (None, lambda: '{"prompt": "' + "x" * 100 * MB, HOOK, 0),
    "a payload of empty lists": (None, lambda: '{"a": [' + "[]," * 2 * MB + "[]]}", HOOK, 0),
    "client settings of 100 MB": (".claude/settings.json", lambda: " " * 100 * MB, ["sync"], 2),
    "a handoff of 100 KB": (None, str, ["handoff", "begin", "--summary", "x " * 50_000], 2),
    "a nested backup": ("b.json", lambda: '{"files": ' + "[" * 100 * MB, ["import", "b.json"], 2),
    "a bundle of 100 MB": (".agents/bundles/a/bundle.toml", lambda: "a." * 50 * MB, ["lint"], 1),
}


def trial(folder, file, content, arguments, status):
    repo = Repo.create(folder / "repo")
    repo.configure()
    repo.write("pool.py", "a = 0\n")
    repo.page("gotcha/pool", "All about `pool.py`.")
    repo.commit()
    data = content().encode()
    if file:
        repo.write(file, data)
    stdin = b"" if file else data
    return run_once(Job([*COMMAND, *arguments], repo.root, statuses=(status,), stdin=stdin))


def main():
    failed = False
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            environment = scratch_environment(Path(scratch))
            os.environ.clear()
            os.environ.update(environment)
            seconds, _, megabytes = trial(Path(scratch), *case)
        is_over = seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES
        failed |= is_over
        print(f"{name:28} {seconds:5.1f} s {megabytes:5.0f} MB{'  OVER' * is_over}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
