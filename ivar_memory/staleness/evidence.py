"""The few changed lines that show a reason, and the edit that a receipt remembers."""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from operator import itemgetter
from typing import NamedTuple

from ivar_memory.anchors.code import Code
from ivar_memory.anchors.model import Target
from ivar_memory.staleness.quotes import words_in

MOST_LINES = 8
_WIDEST = 160
_MOST_PAIRS = 90_000  # Comparing is worse than quadratic, so a longer stretch is one hunk.
_COMMENTS = ("# ", "//", "/*", "* ", "*/", '"""')


class Hunk(NamedTuple):
    at: int  # Where it starts in the new sequence, from 0.
    removed: Sequence[str]
    added: Sequence[str]


def excerpt(
    old: Code, before: Target, new: Code, after: Target, about: Collection[str] = ()
) -> tuple[int | None, tuple[str, ...]]:
    """The first changed line's number, and a short diff. Lines with the words `about` lead."""
    was, now = old.extent(before), new.extent(after)
    found = hunks(
        old.lines(before.path)[was.start : was.stop], new.lines(after.path)[now.start : now.stop]
    )
    found = [hunk for hunk in found if _essence(hunk.removed) != _essence(hunk.added)] or found
    if not found:
        return after.line, ()

    def relevance(line: str) -> int:
        return len(set(words_in(line)).intersection(about))

    if about:
        best = max(found, key=lambda hunk: max(map(relevance, hunk.removed), default=0))
        scores = [relevance(line) for line in best.removed] or [0]
        skipped = scores.index(max(scores)) if len(scores) > MOST_LINES // 2 else 0
        in_step = skipped if skipped < len(best.added) else 0
        found = [Hunk(best.at + in_step, best.removed[skipped:], best.added[in_step:])]
    line = min(now.start + found[0].at + 1, len(new.lines(after.path)))
    return line or None, _shown(found)


def edit_between(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """What was removed and added, in a form that edits elsewhere leave the same."""
    edit = []
    for _, removed, added in hunks(old, new):
        if not (removed and added):  # Context decides where a pure insertion seems to start.
            removed, added = _first_rotation(removed), _first_rotation(added)
        edit += [*(f"-{piece}" for piece in removed), *(f"+{piece}" for piece in added)]
    return edit


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """The differences, in order. Only the stretches between landmarks are compared exactly."""
    old, new, start = _trimmed(old, new)
    found, i, j = [], 0, 0
    for next_i, next_j in [*_landmarks(old, new), (len(old), len(new))]:
        if (was := old[i:next_i]) != (now := new[j:next_j]):
            found += _compared(was, now, start + j)
        i, j = next_i + 1, next_j + 1
    return found


def _trimmed(old: Sequence[str], new: Sequence[str]) -> tuple[Sequence[str], Sequence[str], int]:
    """Both without what they start and end with alike, and the length of that start."""
    start, shortest = 0, min(len(old), len(new))
    while start < shortest and old[start] == new[start]:
        start += 1
    end = 0
    while end < shortest - start and old[-1 - end] == new[-1 - end]:
        end += 1
    return old[start : len(old) - end], new[start : len(new) - end], start


def _landmarks(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The places of the most pieces that each side has once, and both in the same order."""
    counts = Counter(old), Counter(new)
    places = {piece: j for j, piece in enumerate(new) if counts[0][piece] == counts[1][piece] == 1}
    ends: list[tuple[int, int]] = []  # For each length, the last of the run that ends earliest.
    previous = {}
    for i, piece in enumerate(old):
        if (j := places.get(piece)) is not None:
            length = bisect(ends, j, key=itemgetter(1))
            previous[i, j] = ends[length - 1 : length] if length else []
            ends[length : length + 1] = [(i, j)]
    run = ends[-1:]
    while run and previous[run[-1]]:
        run += previous[run[-1]]
    return run[::-1]


def _compared(old: Sequence[str], new: Sequence[str], at: int) -> list[Hunk]:
    old, new, start = _trimmed(old, new)
    if not 1 < len(old) * len(new) <= _MOST_PAIRS:
        return [Hunk(at + start, old, new)]
    return [
        Hunk(at + start + j1, old[i1:i2], new[j1:j2])
        for tag, i1, i2, j1, j2 in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if tag != "equal"
    ]


def _first_rotation(pieces: Sequence[str]) -> list[str]:
    least = min(pieces, default=None)
    starts = [at for at, piece in enumerate(pieces) if piece == least][:200]
    return min(([*pieces[at:], *pieces[:at]] for at in starts), default=[])


def _essence(lines: Sequence[str]) -> str:
    """Roughly what is left without comments and layout: enough to choose what to show."""
    code = "".join(line for line in map(str.strip, lines) if not line.startswith(_COMMENTS))
    return code.translate({ord(letter): None for letter in " \t'\",;()"})


def _shown(found: Sequence[Hunk]) -> tuple[str, ...]:
    lines: list[str] = []
    for _, removed, added in found:
        room = MOST_LINES - len(lines)
        if room < 2:
            break
        lines += [f"-{line}" for line in removed[: max(room // 2, room - len(added))]]
        lines += [f"+{line}" for line in added[: MOST_LINES - len(lines)]]
    return tuple(line[:_WIDEST] for line in lines)
