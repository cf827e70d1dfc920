"""How often the first hits are right, for queries whose answers are known."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from ivar_memory.base.errors import BadInput
from ivar_memory.base.records import Notice
from ivar_memory.index.database import Index, healing
from ivar_memory.index.pages import places
from ivar_memory.pages.names import PageNames
from ivar_memory.search.query import Hit, search
from ivar_memory.search.questions import Question

DEPTH = 10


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
