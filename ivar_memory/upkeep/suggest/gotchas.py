"""Suggesting a gotcha when a command failed, and then passed after some edits."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ivar_memory.review.gaps import really_failed
from ivar_memory.upkeep.suggest.steps import Step
from ivar_memory.upkeep.suggest.suggestion import Suggestion, fenced, id_of, shortened

_TEST_FILE = re.compile(r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_|[._-](test|spec)\.|Tests?\.")
_PROSE = (".md", ".mdx", ".rst")
_TYPO_ERROR = re.compile(
    r"(?i)syntax ?error|(name|indentation|tab|reference|unboundlocal|parse) ?error|is not defined"
    r"|undefined name|undefined: |undeclared|cannot find (name|symbol|value|function|type)"
    r"|unexpected token|error: expected .* found"
)
_STATUS = re.compile(r"(?im)^\W*(process )?exit(ed)?( with)? (code|status):? \d+\W*$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_VARYING_PARTS = re.compile(r"\S*[/\\]\S*|0x[0-9a-f]+|\d+")


class Repair(NamedTuple):
    failure: Step
    edits: list[Step]
    success: Step

    @property
    def id(self) -> str:
        return _id(self.failure)

    @property
    def error(self) -> str:
        return _output(self.failure)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for edit in self.edits for path in _code_files(edit)))


def repairs(sessions: list[list[Step]]) -> list[Repair]:
    """Return one repair for each error that edits fixed."""
    found: dict[str, Repair] = {}
    flaky: set[str] = set()
    for steps in sessions:
        runs: dict[str, list[int]] = {}
        for at, step in enumerate(steps):
            if step.command and (not step.failed or really_failed(step.seen.data)):
                runs.setdefault(step.command, []).append(at)
        for places in runs.values():
            flaky.update(_flaky(steps, places))
            for repair in _repairs(steps, places):
                found.setdefault(repair.id, repair)
    return [repair for id, repair in found.items() if id not in flaky]


def gotcha(repair: Repair, anchors: list[str]) -> Suggestion:
    failure, edits, success = repair
    cited = "\n".join(f"- `{anchor}`" for anchor in anchors)
    body = (
        f"## Symptom\n\n{fenced(failure.command, 'sh')}\n\nfails with:\n\n{fenced(repair.error)}"
        f"\n\n## Fix\n\nThe command passed after changes to:\n\n{cited}"
    )
    evidence = [
        f"{failure.place}: `{shortened(failure.command)}` failed",
        f"{edits[-1].place}: edited {shortened(', '.join(repair.files), 200)}",
        f"{success.place}: it passed",
    ]
    return Suggestion(repair.id, "gotcha", shortened(_gist(failure)), body, evidence)


def _flaky(steps: list[Step], runs: list[int]) -> Iterator[str]:
    """Yield the ids of the errors that came or went without an edit."""
    for before, after in pairwise(runs):
        if steps[before].failed != steps[after].failed and not _edits(steps[before + 1 : after]):
            yield _id(steps[before if steps[before].failed else after])


def _repairs(steps: list[Step], runs: list[int]) -> Iterator[Repair]:
    passed, began = -1, None
    for at in runs:
        if steps[at].failed:
            if began is None or _id(steps[began]) != _id(steps[at]):
                began = at
            continue
        if began is not None:
            failure, edits = steps[began], _edits(steps[began + 1 : at])
            if (
                edits
                and _output(failure)
                and not _is_self_inflicted(failure, steps[passed + 1 : began])
            ):
                yield Repair(failure, edits, steps[at])
        passed, began = at, None


def _is_self_inflicted(failure: Step, before: list[Step]) -> bool:
    """Return whether the failure is a test written to fail first, or a typo just made."""
    text = f"{failure.command}\n{_output(failure)}"
    written = [path for step in before for path in _code_files(step)]
    named = [path for path in written if os.path.basename(path) in text]
    if named and _TYPO_ERROR.search(text):
        return True
    tests = [path for path in written if _TEST_FILE.search(path)]
    if any(os.path.splitext(os.path.basename(path))[0] in text for path in tests):
        return True
    names_a_test = any(_TEST_FILE.search(word) for word in text.split())
    return bool(tests) and not names_a_test and bool(re.search("(?i)test|spec|assert", text))


def _edits(steps: list[Step]) -> list[Step]:
    return [step for step in steps if _code_files(step)]


def _code_files(step: Step) -> list[str]:
    return [path for path in step.written if not path.endswith(_PROSE)]


def _output(failure: Step) -> str:
    """Return what the command printed, which follows the tool and the command in the event."""
    lines = failure.seen.text.split("\n")[failure.command.count("\n") + 1 :]
    return _STATUS.sub("", _COLOUR.sub("", "\n".join(lines))).strip()


def _gist(failure: Step) -> str:
    gist = _COLOUR.sub("", str(failure.seen.data.get("error") or ""))
    return re.sub(r"^E\s+", "", gist).strip() or failure.command


def _id(failure: Step) -> str:
    return id_of("gotcha", *_VARYING_PARTS.sub("", _gist(failure)).split())
