"""The answer to `query`: the matching pages, or observations if no page matches."""

import os
from collections.abc import Callable
from datetime import datetime
from functools import partial

from ivar_memory.base.errors import IvarError
from ivar_memory.index.anchors import may_be_outdated
from ivar_memory.index.database import Index, healing, open_index
from ivar_memory.index.pages import ids_of, refresh
from ivar_memory.index.read import has_unbound
from ivar_memory.index.stamps import is_large
from ivar_memory.repo import config
from ivar_memory.repo.hall import Hall
from ivar_memory.search.query import DEFAULT_LIMIT, MAX_LIMIT, Filters, Results, search
from ivar_memory.search.ranking.exact import code_names
from ivar_memory.sessions.spool import has_events
from ivar_memory.staleness.drift_marks import Marks, cached_marks, marks_of
from ivar_memory.storage.events import QUERIED

_TIMEOUT_SECONDS = 2.0
_PENDING = ("anchors", "drifted", "false_lines")


def answer_query(
    hall: Hall,
    text: str,
    now: datetime,
    filters: Filters = Filters(),  # noqa: B008
    limit: int = DEFAULT_LIMIT,
    explain: bool = False,
    *,
    wait: bool = True,
) -> Results:
    """The best pages, with `observations` when there is none and no filter is set.

    While pages match and the spool is empty, `memory.db` is not opened. A fault in it is a
    warning, and never keeps a page from being found. Without `wait`, what a large repository would
    take long to work out is left `pending`.
    """
    with open_index(hall, verify=False) as index:
        results = answer_from(index, text, now, filters, limit, explain, wait=wait)
    is_recording = hall.settings.capture and os.path.exists(hall.file(config.FILE))
    if is_recording and not results.hits and filters == Filters() and text.strip():
        from ivar_memory.sessions.recording import record

        record(hall, QUERIED, text, now, data={"action": "query", "hits": 0})  # For `tidy`.
    return results


def answer_from(
    index: Index,
    text: str,
    now: datetime,
    filters: Filters,
    limit: int,
    explain: bool = False,
    *,
    wait: bool = True,
) -> Results:
    """Like `answer_query`, from an index that is open and up to date."""
    can_defer = is_large(index.hall) and not index.in_memory
    wait = wait or not can_defer
    find_pages = partial(search, index, text, now, filters, limit, explain, wait=wait)
    results = find_pages()
    if not results.hits or has_events(index.hall):
        try:
            results = _with_sessions(index, results, find_pages, text, now, filters, limit)
        except (IvarError, OSError) as error:
            index.warn(f"sessions were not searched: {error}")
    live = [hit.path for hit in results.hits if not (hit.expired or hit.superseded_by)]
    marks = cached_marks(index, live)
    is_behind = len(marks) < len(live) or (can_defer and _may_be_unbound(index, text, results))
    if is_behind and wait:
        marks = marks_of(index, live)
    if is_behind and can_defer:
        from ivar_memory.staleness.background import start_refresh

        start_refresh(index.hall, () if wait else live)
    hits = []
    for hit in results.hits:
        drifted, false_lines = marks.get(hit.path, Marks(None if hit.path in live else False))
        hits.append(hit._replace(drifted=drifted, false_lines=false_lines or ()))
    return results._replace(hits=hits, pending=_PENDING if is_behind and not wait else ())


@healing
def _may_be_unbound(index: Index, text: str, results: Results) -> bool:
    """Whether the hits' anchors may be out of date, or for a name of the code, any page's."""
    if code_names(text) and has_unbound(index.db):
        return True
    return may_be_outdated(index, ids_of(index.db, (hit.path for hit in results.hits)))


def _with_sessions(
    index: Index,
    results: Results,
    find_pages: Callable[[], Results],
    text: str,
    now: datetime,
    filters: Filters,
    limit: int,
) -> Results:
    from ivar_memory.search.observations import search_observations
    from ivar_memory.sessions.recording import catch_up, has_observations
    from ivar_memory.storage.memory_db import open_state

    hall = index.hall
    if not has_observations(hall):
        return results
    with open_state(hall, _TIMEOUT_SECONDS) as db:
        if catch_up(hall, db, now):
            index.heal(lambda: refresh(hall, index.db))
            results = find_pages()
        if results.hits or filters.kinds or filters.tier or filters.tags:
            return results
        return Results([], search_observations(db, text, min(limit, MAX_LIMIT)))
