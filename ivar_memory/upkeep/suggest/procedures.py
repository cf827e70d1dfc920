"""A sequence of commands that keeps being run."""

from collections.abc import Iterator
from itertools import groupby

from ivar_memory.base.records import counted
from ivar_memory.providers.shell import programs
from ivar_memory.review.gaps import LOOKING
from ivar_memory.upkeep.suggest.history import Step
from ivar_memory.upkeep.suggest.model import Suggestion, fenced, id_of, shortened

_LONGEST = 8
_CUT_SHORT = 500  # Bytes. A command this long may not have been recorded whole.


def procedures(sessions: list[list[Step]]) -> Iterator[Suggestion]:
    """The longest sequences run three times, or in two sessions. No two share a command."""
    starts: dict[tuple[str, ...], list[Step]] = {}
    for steps in sessions:
        real = [next(same) for _, same in groupby(filter(_is_real, steps), lambda s: s.command)]
        commands = [step.command for step in real]
        for at, step in enumerate(real):
            for end in range(at + 2, min(at + _LONGEST, len(real)) + 1):
                if commands[end - 1] in commands[at : end - 1]:
                    break
                starts.setdefault(tuple(commands[at:end]), []).append(step)
    taken: set[str] = set()
    for sequence, runs in sorted(starts.items(), key=lambda each: (-len(each[0]), -len(each[1]))):
        is_habit = len(runs) >= 3 or len({run.seen.session for run in runs}) >= 2
        if is_habit and taken.isdisjoint(sequence) and not all(map(_is_git, sequence)):
            taken.update(sequence)
            yield _procedure(sequence, runs)


def _procedure(sequence: tuple[str, ...], runs: list[Step]) -> Suggestion:
    title = f"Run {shortened(sequence[0], 45)}, then {shortened(sequence[-1], 45)}"
    body = "## Steps\n\n" + fenced("\n".join(sequence), "sh")
    evidence = [f"run {counted(len(runs), 'time')}", *(run.place for run in runs[:3])]
    return Suggestion(id_of("procedure", *sorted(sequence)), "procedure", title, body, evidence)


def _is_real(step: Step) -> bool:
    command = step.command
    if not command or step.failed or "\n" in command or len(command.encode()) > _CUT_SHORT:
        return False
    return not all(map(LOOKING.fullmatch, programs(command)))


def _is_git(command: str) -> bool:
    return all(name.startswith("git ") or LOOKING.fullmatch(name) for name in programs(command))
