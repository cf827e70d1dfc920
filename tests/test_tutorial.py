"""The walks through the manual are run as typed, and must print what they show."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NEXT = "\f"


def steps(markdown):
    """Each command with its shown output; None for a block that shows none, and must succeed."""
    for language, block in re.findall(r"(?ms)^```(sh|console)\n(.*?)^```", markdown):
        if language == "sh":
            yield f"set -e\n{block}set +e", None
            continue
        for command, shown in re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block):
            yield command.replace("\n> ", "\n"), shown


def section(file, heading):
    text = (ROOT / file).read_text(encoding="utf-8")
    return text.split(f"\n{heading}\n")[1].split("\n## ")[0] if heading else text


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("file", "heading"), [("docs/tutorial.md", None), ("README.md", "## Five minutes")]
)
def test_the_commands_print_what_the_manual_shows(tmp_path, file, heading):
    commands, shown = zip(*steps(section(file, heading)), strict=True)
    done = subprocess.run(
        ["sh", "-c", f"\nprintf '{NEXT}'\n".join(commands)],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    printed = done.stdout.split(NEXT)
    assert len(printed) == len(commands), printed[-1]
    for command, expected, found in zip(commands, shown, printed, strict=True):
        pattern = ".*".join(map(re.escape, ("…" if expected is None else expected).split("…")))
        assert re.fullmatch(pattern, found, re.DOTALL), f"$ {command}{found}"
