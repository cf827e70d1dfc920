"""How well `check`, ctxlint and docrot find the false lines of the same notes.

    python -m tests.benchmarks.checkers LABELS CLONES [--tools FOLDER] [--show]

LABELS and CLONES are as for tests.benchmarks.statements. Only `false-lines.jsonl` is read, and the
clones' working trees are changed. Needs Node 20 and `unshare`, and `uv` and `npm` to install the
peers. Every tool runs with a scratch HOME and no network, in a checkout that has not been built.

A line is reported if a finding names it and claims that something is missing or wrong. It counts
once, whatever the number of findings, and the finding's reason is not compared with the label's.

- ivar-memory: disproved findings, not suspect ones.
- ctxlint: errors and warnings of the checks `paths` and `commands`. The others are left off, so
  they cost no time: they judge style, tokens, dates or omissions, or, like `contradictions`, file
  their findings under no note. Its warnings are guesses (a tool is not among the dependencies), so
  it has a second row without them. Its `contextFiles` setting makes it read a note of any name.
- docrot: unsuppressed findings of its default rules, with history, except those of anchors, which
  say only that code changed. It resolves symbols only in Python. Its library griffe imports the
  modules that it cannot parse; that is turned off, so that nothing in the repository runs.

Disputed lines count neither way. Provable lines leave out lists and prose. A note that a peer skips
or fails on counts for no tool, and is named below the table. The second set of rows has only the
agent instruction files, which are what ctxlint is made for.

CPU time is that of one run, children included. Neither peer can be kept from also reading the
repository's other instruction files: those findings are dropped, but their time counts.
"""

import argparse
import compileall
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import ivar_memory
from tests.benchmarks.peers.running import OFFLINE, NoFigureError, output
from tests.benchmarks.peers.tool import Tool, ensure_installed
from tests.benchmarks.statements import UNPROVABLE, git
from tests.repos import scratch_environment

_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_HEADINGS = (
    "Notes",
    "Tool",
    "Lines reported",
    "Of which labelled false",
    "Provable false lines found",
    "Median CPU s a file",
)
# docrot's own command, without imports by griffe. Its JSON does not say which notes it read.
_DOCROT = """
import functools, sys
import griffe
from docrot import cli, engine
griffe.GriffeLoader = functools.partial(griffe.GriffeLoader, allow_inspection=False)
def discovered(*arguments, discover=engine.discover_docs):
    docs = discover(*arguments)
    if sys.argv[-1] not in docs:
        print("null")
        sys.exit()
    return docs
engine.discover_docs = discovered
sys.exit(cli.main(sys.argv[1:]))
"""


class Ours(Tool):
    """`check(page)` is a checker's command. `claims(report, page)` has, for each of its rows, the
    lines and messages that count, or is None if it did not read the page."""

    name = "ivar-memory"

    def check(self, page):
        return [sys.executable, "-I", "-m", "ivar_memory", "check", "--json", page]

    def claims(self, report, page):
        found = [each for each in report["findings"] if each["level"] == "disproved"]
        return {self.name: found}


class Ctxlint(Tool):
    name, version = "ctxlint", "0.14.1"
    program = "node_modules/@yawlabs/ctxlint/dist/index.js"

    @classmethod
    def install(cls, folder, python):
        options = ["--prefix", folder, "--ignore-scripts", "--loglevel=error"]
        wanted = f"@yawlabs/ctxlint@{cls.version}"
        subprocess.run(["npm", "install", *options, wanted], check=True, stdout=sys.stderr)

    def check(self, page):
        config = self.home / "ctxlintrc.json"
        config.write_text(json.dumps({"contextFiles": [page]}), "utf-8")
        options = ["--config", config, "--checks", "paths,commands", "--format", "json"]
        return ["node", self.installed / self.program, *options]

    def claims(self, report, page):
        file = next((each for each in report["files"] if each["path"] == page), None)
        if file is None:
            return None
        found = [each for each in file["issues"] if each["severity"] != "info" and each["line"]]
        errors = [each for each in found if each["severity"] == "error"]
        title = f"{self.name} {self.version}"
        return {title: found, f"{title}, errors only": errors}


class Docrot(Tool):
    name, version = "docrot", "0.1.0"
    program = "bin/docrot"

    def check(self, page):
        python = self.installed / "bin/python"
        return [python, "-I", "-c", _DOCROT, "check", "--format", "json", page]

    def claims(self, report, page):
        if report is None:
            return None
        found = [
            each
            for each in report["findings"]
            if each["doc"] == page and not each["suppressed"] and not each["rule"].startswith("AN")
        ]
        return {f"{self.name} {self.version}": found}


class Score(NamedTuple):
    reported: int
    false: int
    found: int
    provable: int
    cpu: float


def scored(note, lines, cpu):
    disputed = {each["line"] if isinstance(each, dict) else each for each in note["disputed"]}
    false = {each["line"] for each in note["false"]} - disputed
    provable = false & {
        each["line"]
        for each in note["false"]
        if each["provable"] and each["kind"] not in UNPROVABLE
    }
    return Score(
        len(lines - disputed), len(lines & false), len(lines & provable), len(provable), cpu
    )


def _cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(tool, note, options):
    command, before = [*OFFLINE, *tool.check(note["page"])], _cpu()
    printed = output(tool, command, options.limit, statuses=(0, 1))
    cpu = _cpu() - before
    try:
        claims = tool.claims(json.loads(printed), note["page"])
    except (json.JSONDecodeError, KeyError):
        raise NoFigureError(f"printed no report: {printed[:200]!r}") from None
    if claims is None:
        raise NoFigureError("does not read it")
    if options.show:
        false = {each["line"] for each in note["false"]}
        for each in next(iter(claims.values())):
            mark = "+" if each["line"] in false else "-"
            print(f"  {mark} {tool.name} {each['line']}: {each['message']}", file=sys.stderr)
    return {
        title: scored(note, {each["line"] for each in found}, cpu)
        for title, found in claims.items()
    }


def _measure(notes, options, home):
    """Each note that every tool read, with its scores by row, and why the others are left out."""
    results, left_out = [], []
    for note in notes:
        clone = (options.clones / note["repo"].replace("/", "+")).resolve()
        where, scores = f"{note['repo']} {note['page']}", {}
        print(where, file=sys.stderr)
        git(clone, "checkout", "-qf", "--detach", note["commit"])
        if not git(clone, "rev-parse", "HEAD").startswith(note["commit"]):
            sys.exit(f"{clone}: {note['commit']} could not be checked out")
        for kind in (Ours, Ctxlint, Docrot):
            try:
                scores |= _run(kind(options.tools, clone, home), note, options)
            except NoFigureError as error:
                if kind is Ours:  # Leaving the note out would hide our own failure.
                    sys.exit(f"{where}: {kind.name} {error}")
                left_out.append(f"{where} counts for no tool: {kind.name} {error}.")
                break
        else:
            results.append((note, scores))
    return results, left_out


def table(results):
    sets = {
        "All": [scores for _, scores in results],
        " and ".join(_INSTRUCTIONS): [
            scores for note, scores in results if Path(note["page"]).name in _INSTRUCTIONS
        ],
    }
    rows = [_HEADINGS, ["---"] * len(_HEADINGS)]
    for label, notes in sets.items():
        for title in notes[0] if notes else ():
            *counts, times = zip(*(scores[title] for scores in notes), strict=True)
            reported, false, found, provable = map(sum, counts)
            figures = reported, false, f"{found} of {provable}", f"{statistics.median(times):.2f}"
            rows.append([f"{label} ({len(notes)})", title, *map(str, figures)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("labels", type=Path)
    add("clones", type=Path)
    add("--tools", type=Path, help="keep the peers here, and reuse those already there")
    add("--limit", type=float, default=300, help="seconds for any one command")
    add("--show", action="store_true", help="print the findings; + marks a line labelled false")
    options = parser.parse_args()
    file = options.labels / "false-lines.jsonl"
    if not file.is_file():
        parser.error(f"{options.labels} has no {file.name}")
    notes = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    if not shutil.which("unshare") or subprocess.run([*OFFLINE, "true"]).returncode:
        sys.exit("`unshare` does not work here, so the tools cannot be kept off the network.")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        options.tools = (options.tools or home / "tools").resolve()
        for peer in (Ctxlint, Docrot):
            ensure_installed(peer, options.tools / peer.name, sys.executable)
            if not (options.tools / peer.name / peer.program).exists():
                sys.exit(1)
        compileall.compile_dir(Path(ivar_memory.__file__).parent, quiet=1)  # As `pip install` does.
        environment = scratch_environment(home)
        os.environ.clear()
        os.environ.update(environment)
        results, left_out = _measure(notes, options, home)
    print(table(results), "", *left_out or ["Every tool read every note."], sep="\n")


if __name__ == "__main__":
    main()
