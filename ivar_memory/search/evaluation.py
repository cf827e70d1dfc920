"""How often the first hits are right, for queries whose answers are known."""

import codecs
import json
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from ivar_memory.errors import BadInput
from ivar_memory.pages.names import PageNames
from ivar_memory.records import Notice
from ivar_memory.search.index import Index, healing
from ivar_memory.search.indexing.refresh import places
from ivar_memory.search.query import Hit, search

DEPTH = 10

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


class Scores(NamedTuple):
    queries: int
    hit_at_1: float
    hit_at_5: float
    mrr_at_10: float


class Outcome(NamedTuple):
    """`rank` is that of the first right hit. `first` is the first hit, and `weak` is its mark."""

    id: str
    type: str
    query: str
    relevant: tuple[str, ...]
    rank: int | None
    first: str | None
    weak: bool


class Evaluation(NamedTuple):
    """`misses` were not answered first. `unanswerable` list no page, and count in no score."""

    overall: Scores
    by_type: dict[str, Scores]
    misses: list[Outcome]
    unanswerable: list[Outcome]
    warnings: list[Notice]


def read_questions(file: str) -> list[Question]:
    """Raises BadInput, which names the line, unless the file has queries and nothing else."""
    lines = enumerate(_read(file).replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
    questions = [_question(file, number, line) for number, line in lines if line.strip()]
    if not questions:
        raise BadInput("eval.invalid", f"{file} has no queries", _FORMAT)
    return questions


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
    """A name that means no page, or several, is a warning, and no hit is right for it."""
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
        outcomes.append(_outcome(question, hits, relevant))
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


def _outcome(question: Question, hits: list[Hit], relevant: set[str]) -> Outcome:
    rank = first_right((hit.path for hit in hits), relevant)
    first, weak = (hits[0].path, hits[0].weak) if hits else (None, False)
    return Outcome(question.id, question.type, question.query, question.relevant, rank, first, weak)


def _read(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            data = stream.read()
    except OSError as error:
        message = f"{file} cannot be read: {error.strerror}"
        raise BadInput("eval.unreadable", message, "Name a file of queries.") from None
    encoding = "utf-8-sig"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in data[:2]:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        message = f"{file}, line {line}: this is neither UTF-8 nor UTF-16"
        raise BadInput("eval.invalid", message, "Save the file as UTF-8.") from None


def _question(file: str, number: int, line: str) -> Question:
    def invalid(cause: str) -> BadInput:
        return BadInput("eval.invalid", f"{file}, line {number}: {cause}", _FORMAT)

    try:
        row = json.loads(line.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise invalid(f"not JSON at column {error.colno} ({error.msg})") from None
    except (ValueError, RecursionError):
        raise invalid("the JSON is too large or too deep") from None
    if not isinstance(row, dict):
        raise invalid("this is not a JSON object")
    query, relevant = row.get("query"), row.get("relevant")
    if not isinstance(query, str) or not query.strip():
        raise invalid('"query" must be some text')
    relevant = [relevant] if isinstance(relevant, str) else relevant
    if not isinstance(relevant, list) or not all(isinstance(name, str) for name in relevant):
        raise invalid('"relevant" must be a list of pages, which may be empty')
    label, group = str(row.get("id", number)), str(row.get("type") or "untyped")
    return Question(label, group, query, tuple(relevant), number)
