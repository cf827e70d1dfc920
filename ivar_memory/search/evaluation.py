"""Reading queries whose answers are known, and measuring how often the first hits are right."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from ivar_memory.base.errors import BadInput
from ivar_memory.base.records import Notice
from ivar_memory.base.text import encoding_of, with_newlines
from ivar_memory.index.database import Index, healing
from ivar_memory.index.pages import places
from ivar_memory.index.terms import fold
from ivar_memory.pages.names import PageNames
from ivar_memory.search.query import search

DEPTH = 10

MAX_BYTES = 16 << 20

_BETWEEN = re.compile(r"[\s,\ufeff]*")  # Files that were joined have a mark each.
_FORMAT = (
    'Write one {"query": "…", "relevant": ["a/page.md"]} a line; "id" and "type" are optional.'
)


class Question(NamedTuple):
    """Any one of `relevant` is a right answer. `line` is in the queries file."""

    id: str
    type: str
    query: str
    relevant: tuple[str, ...]
    line: int


def read_questions(file: str) -> list[Question]:
    """JSON objects, one a line or laid out otherwise, in an array or not.

    Raises BadInput, which names the line, unless the file has queries and nothing else.
    """
    text = with_newlines(_read(file)).rstrip()
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    questions, line, start, end = [], 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            row, end = json.JSONDecoder().raw_decode(text, start)
            questions.append(_question(row, line))
        except (ValueError, RecursionError) as error:
            cause = "the JSON is too deep" if isinstance(error, RecursionError) else error
            if isinstance(error, json.JSONDecodeError):
                cause = f"not JSON ({error})"
            raise BadInput("eval.invalid", f"{file}, line {line}: {cause}", _FORMAT) from None
    if not questions:
        raise BadInput("eval.invalid", f"{file} has no queries", _FORMAT)
    types: dict[str, str] = {}  # The first spelling of each stands for the others.
    return [q._replace(type=types.setdefault(fold(q.type).lower(), q.type)) for q in questions]


def _read(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        message = f"{file} cannot be read: {error.strerror}"
        raise BadInput("eval.unreadable", message, "Name a file of queries.") from None
    if len(data) > MAX_BYTES:
        raise BadInput("eval.invalid", f"{file} is over {MAX_BYTES >> 20} MiB", "Split it.")
    encoding = encoding_of(data)
    if b"\0" in data[:2]:  # UTF-16 without its mark.
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        message = f"{file}, line {line}: this is neither UTF-8 nor UTF-16"
        raise BadInput("eval.invalid", message, "Save the file as UTF-8.") from None


def _question(given: object, line: int) -> Question:
    if not isinstance(given, dict):
        raise ValueError("this is not a JSON object")
    row = {key.strip().lower(): value for key, value in given.items()}
    query, relevant = row.get("query"), row.get("relevant")
    if not isinstance(query, str) or not query.strip():
        raise ValueError('"query" must be some text')
    relevant = [relevant] if isinstance(relevant, str) else relevant
    if not isinstance(relevant, list) or not all(isinstance(name, str) for name in relevant):
        raise ValueError('"relevant" must be a list of pages, which may be empty')
    label, group = row.get("id"), str(row.get("type") or "untyped").strip()
    return Question(str(line if label is None else label), group, query, tuple(relevant), line)


class Scores(NamedTuple):
    queries: int
    hit_at_1: float
    hit_at_5: float
    mrr_at_10: float


class Outcome(NamedTuple):
    """One query's result: the `rank` of its first right hit, and its `first` hit, maybe `weak`."""

    id: str
    type: str
    query: str
    relevant: tuple[str, ...]
    rank: int | None
    first: str | None
    weak: bool


class Evaluation(NamedTuple):
    """The scores. `misses` had a wrong first hit; `unanswerable` list no page and are unscored."""

    overall: Scores
    by_type: dict[str, Scores]
    misses: list[Outcome]
    unanswerable: list[Outcome]
    warnings: list[Notice]


def first_right(found: Iterable[str], relevant: Collection[str]) -> int | None:
    """The rank, from 1, of the first relevant page among the first ten."""
    ranked = zip(range(1, DEPTH + 1), found, strict=False)
    return next((rank for rank, page in ranked if page in relevant), None)


def scores(ranks: Sequence[int | None]) -> Scores:
    found = [rank for rank in ranks if rank and rank <= DEPTH]
    totals = (found.count(1), sum(rank <= 5 for rank in found), sum(1 / rank for rank in found))
    return Scores(len(ranks), *(round(total / max(len(ranks), 1), 4) for total in totals))


@healing
def evaluate(index: Index, questions: Iterable[Question], now: datetime) -> Evaluation:
    """Run the queries and score them. A name that means no page, or several, gives a warning."""
    names = PageNames(places(index.db).values())
    outcomes, warnings = [], []
    for question in questions:
        relevant = set()
        for name in question.relevant:
            try:
                relevant.add(names.find(name).path)
            except BadInput as error:
                message = f"line {question.line}: {error.message}. {error.hint}"
                warnings.append(Notice(error.code, message))
        hits = search(index, question.query, now, limit=DEPTH).hits
        rank = first_right((hit.path for hit in hits), relevant)
        first, weak = (hits[0].path, hits[0].weak) if hits else (None, False)
        asked = question.id, question.type, question.query, question.relevant
        outcomes.append(Outcome(*asked, rank, first, weak))
    scored = [each for each in outcomes if each.relevant]
    return Evaluation(
        scores([each.rank for each in scored]),
        {
            name: scores([each.rank for each in scored if each.type == name])
            for name in dict.fromkeys(each.type for each in scored)
        },
        [each for each in scored if each.rank != 1],
        [each for each in outcomes if not each.relevant],
        warnings,
    )
