"""Reading commands from a page."""

import random
import re
import time

import pytest

from ivar_memory.anchors.parsing import guard
from ivar_memory.statements.engine import read_statements
from ivar_memory.statements.kinds import KINDS
from ivar_memory.statements.passages import Passages
from ivar_memory.statements.programs.libraries import FORMS
from tests.statements.commands import commit_page, findings


def tasks(text):
    found = [each for each in read_statements("AGENTS.md", text) if each.kind == "command"]
    for each in found:
        assert text.split("\n")[each.line - 1].startswith(each.text, each.column)
    return [each.text for each in found if each.subject[1] != "python"]


@pytest.mark.parametrize(
    "lines",
    [
        "make seed",
        "$ make seed\nmake nothing",
        "CI=1 A='b c' sudo -u app time make -j 4 seed V=1",
        "make \\\n  seed  # then make clean",
        "cd api && make seed 2>&1 | tee log",
        "echo 'é; make nothing'; make seed",
        "uv run --with x make seed",
        "make seed NAME=<your name>",
        "cat <<EOF\nmake nothing\nEOF\nmake seed",
        'git commit -m "Title\nmake nothing\n"\nmake seed',
        "make sure that it works\nmake seed",
        "make <target>\nmake $TARGET\nmake test-*\nmake seed",
    ],
)
def test_a_command_is_found_in_its_place_among_the_rest_of_the_shell(lines):
    assert tasks(f"```sh\n{lines}\n```\n") == ["seed"]


def test_a_block_in_another_language_has_no_commands():
    assert tasks("```python\nmake seed\n```\n") == []


def test_a_page_takes_one_trial_of_the_grammar_and_plain_lines_take_none(monkeypatch):
    trials = []
    monkeypatch.setattr(guard, "survives", lambda *work, size: not trials.append(size))
    assert tasks("`make one`, `git log | head`, `f(x)`") == ["one"]
    assert not trials
    assert tasks("`make one | wc`, `make two && make three`") == ["one", "two", "three"]
    assert len(trials) == 1


def test_plain_lines_are_still_read_when_the_grammar_fails(monkeypatch):
    monkeypatch.setattr(guard, "survives", lambda *work, size: False)
    assert tasks("`make four` and `make five | wc`") == ["four"]


PIECES = """npm pnpm yarn run make just task mise rake cargo cd tool -C -- --filter --flag x a:b
    $( ) " ' ` \\ <<E < > | && ; # $ % * [ ] { } = := : é \0 include import mod alias namespace
    ../ $(A) A=$(A)$(A) @app.command( def add_argument( #[arg(long)] Use: .option( typer clap cobra
    """.split()  # noqa: SIM905


def noise(chance, length):
    return "".join(chance.choice(PIECES) + chance.choice("    \n\t") for _ in range(length))


@pytest.mark.parametrize("seed", range(4))
def test_any_page_and_any_manifest_can_be_read(repo, seed):
    chance = random.Random(seed)
    names = "Makefile justfile Rakefile Taskfile.yml mise.toml package.json setup.py a.rs a.go a.js"
    for name in names.split():
        repo.write(name, noise(chance, 400).encode())
    spans = " ".join(f"`{noise(chance, 5)}`" for _ in range(100))
    commit_page(repo, f"```sh\n{noise(chance, 2000)}\n```\n\n{spans}")
    findings(repo)


@pytest.mark.parametrize("piece", ["make a;", "( ", "a=b ", "cd a\n", "'", "sudo ", "tool --x y\n"])
def test_no_repeated_piece_makes_a_page_slow(piece):

    line = f"make {piece * (1900 // len(piece))}\n"
    page = Passages("AGENTS.md", f"```sh\n{line * 100}```\n")
    started = time.process_time()
    for kind in ("command", "manager", "subcommand"):
        list(KINDS[kind].read(page))
    assert time.process_time() - started < 3


def test_no_repeated_piece_makes_a_declaration_slow():
    started = time.process_time()
    for piece in ("\n", " ", "@a.command\n", "(long)", '.option("-', ",a: {", "{", "Use: '", "a"):
        for form in (form for forms in FORMS.values() for form in forms):
            re.findall(form.pattern, piece * (50_000 // len(piece)))
    assert time.process_time() - started < 5
