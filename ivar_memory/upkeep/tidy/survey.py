"""What could be tidied. It merges duplicate memories, and changes no page."""

import re
from collections import Counter, defaultdict
from datetime import datetime
from typing import NamedTuple

from ivar_memory.context.standing.blocks import MEMORY
from ivar_memory.context.standing.entries import EntryStore
from ivar_memory.context.standing.memories import forget, list_entries
from ivar_memory.index import reports
from ivar_memory.index.anchors import bind
from ivar_memory.index.database import Index, healing, open_index
from ivar_memory.repo.hall import Hall
from ivar_memory.search.query import search
from ivar_memory.sessions.recording import has_observations, open_observations
from ivar_memory.storage.events import QUERIED, RECALLED
from ivar_memory.upkeep.tidy.duplicates import DuplicatePair, near_duplicates

_MIN_TIMES_ASKED = 2
_MAX_QUERIES = 20
_ARTICLES = ("a", "an", "the", "please")
_CLOSING_MARK = re.compile(r"(?<=[\w`)])[.,;!](?!\S)")


class Unanswered(NamedTuple):
    query: str
    times: int


class Merged(NamedTuple):
    kept: str
    removed: list[str]


class Survey(NamedTuple):
    duplicates: list[DuplicatePair]
    expired: list[str]
    anchors_gone: list[str]
    never_recalled: list[str]
    unanswered: list[Unanswered]
    merged_memories: list[Merged]
    recalled: int  # How many pages hooks have offered here.


def tidy(hall: Hall, entry_store: EntryStore, now: datetime, *, dry_run: bool = False) -> Survey:
    recalled: set[str] = set()
    asked: Counter[str] = Counter()
    if has_observations(hall):
        with open_observations(hall, now) as db:
            events = "SELECT text FROM observations WHERE event = ?"
            recalled = {path for (path,) in db.execute(events, (RECALLED,))}
            empty = db.execute(f"{events} AND json_extract(data, '$.hits') = 0", (QUERIED,))
            asked.update(" ".join(text.casefold().split()) for (text,) in empty)
    with open_index(hall) as index:
        survey = _survey(index, recalled, asked, now)
    return survey._replace(merged_memories=_merge_memories(entry_store, now, dry_run))


@healing
def _survey(index: Index, recalled: set[str], asked: Counter[str], now: datetime) -> Survey:
    bind(index)
    db, seconds = index.db, now.timestamp()
    return Survey(
        duplicates=near_duplicates(db, seconds),
        expired=reports.expired_paths(db, now),
        anchors_gone=reports.paths_with_only_broken_anchors(db, seconds),
        never_recalled=[p for p in reports.unpinned_paths(db, seconds) if p not in recalled],
        unanswered=[
            Unanswered(query, times)
            for query, times in asked.most_common(_MAX_QUERIES)
            if query and times >= _MIN_TIMES_ASKED and not search(index, query, now).hits
        ],
        merged_memories=[],
        recalled=len(recalled),
    )


def _merge_memories(entry_store: EntryStore, now: datetime, dry_run: bool) -> list[Merged]:
    """Merge memories with the same words in the same order. Case matters: `-r` is not `-R`."""
    groups = defaultdict(list)
    for entry in list_entries(entry_store, MEMORY):
        words = _CLOSING_MARK.sub("", entry.text[:1].lower() + entry.text[1:]).split()
        saying = tuple(word for word in words if word not in _ARTICLES) or entry.text
        groups[entry.scope, entry.slot, entry.agent.casefold(), entry.session, saying].append(entry)
    merged = []
    for first, *others in (group for group in groups.values() if group[1:]):
        merged.append(Merged(first.id, [other.id for other in others]))
        if not dry_run:
            tags = (tag for entry in (first, *others) for tag in entry.data["tags"])
            first.data["tags"] = list(dict.fromkeys(tags))
            entry_store.update(first)
            for other in others:
                forget(entry_store, MEMORY, other.id, None, now)
    return merged
