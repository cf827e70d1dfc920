"""Seeded noise for the readers of values, versions, signatures, lists and routes."""

import random
import time

import pytest

from ivar_memory.review.check import check
from ivar_memory.statements.kinds import KINDS
from ivar_memory.statements.passages import Passages
from tests.repos import NOW

READERS = [KINDS[name].read for name in ("value", "version", "signature", "list", "route")]
PIECES = [
    *"`()[]{}|,:=*/\"' \n",
    *("`MAX_SIZE`", "MAX_SIZE", "`max_wait`", "max_wait", "view_note(", "size=", "`a`, ", "a"),
    *(" is ", " default: ", "3", "9" * 30, "1e99", " minutes", " = ", "def ", "class ", "enum "),
    *("Python ", "requires ", "3.11", " pinned at ", "POST ", "/job", "/{id}", "app.get(", "é"),
    *("\n- ", "\n\n", "\n```python\n", "\n| a | Default |\n|-|-|\n| ", "├── "),
]


def noise(chance, length):
    return "".join(chance.choices(PIECES, k=length))


@pytest.mark.parametrize("seed", range(3))
def test_a_statement_read_from_noise_stands_on_its_line(seed):
    chance = random.Random(seed)
    for _ in range(100):
        page = Passages("AGENTS.md", noise(chance, 200))
        for statement in (each for read in READERS for each in read(page)):
            assert statement.text.split()[0] in page.lines[statement.line - 1]


def test_no_repeated_pattern_makes_a_reader_slow():
    chance = random.Random(0)
    for piece in [*PIECES, *(noise(chance, 3) for _ in range(40))]:
        for size in (1900, 30_000):
            page = Passages("AGENTS.md", "`max_wait` " + piece * (size // len(piece)))
            started = time.process_time()
            for read in READERS:
                list(read(page))
            assert time.process_time() - started < 2, piece


def test_noise_in_code_and_manifests_breaks_nothing(repo):
    chance = random.Random(0)
    names = ("a.py", "a.ts", "a.go", "a.rs", "routes.rb", "go.mod", "pyproject.toml", ".nvmrc")
    note = "`MAX_SIZE` is 4. `view_note(size=1)`, `POST /job`. It requires Python 3.\n\n"
    for _ in range(3):
        for name in names:
            repo.write(name, noise(chance, 600).encode())
        repo.write("AGENTS.md", (note + noise(chance, 600)).encode())
        repo.commit()
        assert check(repo.hall, [], NOW).pages == 1
