"""The drafts that are still open, and accepting or dismissing one."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from ivar_memory.anchors.memo import Memo
from ivar_memory.authoring.draft import Draft
from ivar_memory.authoring.write import write_page
from ivar_memory.base.errors import BadInput, IvarError
from ivar_memory.base.records import plain
from ivar_memory.base.user import User
from ivar_memory.context.standing.entries import EntryStore
from ivar_memory.context.standing.memories import Fact, listed, remember
from ivar_memory.context.symptoms import pages_for_error
from ivar_memory.index.database import Index, open_index
from ivar_memory.repo.git import Git
from ivar_memory.repo.hall import Hall
from ivar_memory.review import report
from ivar_memory.search.query import similar
from ivar_memory.sessions.drain import drain_if_free
from ivar_memory.sessions.recording import has_observations, record
from ivar_memory.sessions.timeline import timeline
from ivar_memory.staleness.base import Request
from ivar_memory.staleness.reasons import Review
from ivar_memory.storage.memory_db import open_state
from ivar_memory.storage.sqlite import TIMEOUT_SECONDS
from ivar_memory.upkeep.suggest.changes import Changes
from ivar_memory.upkeep.suggest.corrections import corrections, words_of
from ivar_memory.upkeep.suggest.gotchas import gotcha, repairs
from ivar_memory.upkeep.suggest.history import Step, latest_sessions
from ivar_memory.upkeep.suggest.model import MEMORY, Suggestion
from ivar_memory.upkeep.suggest.procedures import procedures
from ivar_memory.upkeep.suggest.updates import updates

MOST_OF_A_KIND = 5
_REVIEW_TIMEOUT_SECONDS = 0.05
_FAMILY = "suggestion"


class Suggestions(NamedTuple):
    suggestions: list[Suggestion]


class Settled(NamedTuple):
    """`state` is accepted or dismissed. An accepted draft is the page `path`, or a `memory`."""

    id: str
    state: str
    path: str | None = None
    memory: str | None = None


class Offered(NamedTuple):
    """A review, with drafts beside its gaps."""

    review: Review
    suggestions: list[Suggestion]

    def as_json(self) -> dict[str, object]:
        return {**plain(self.review), "suggestions": self.suggestions}


def suggest(hall: Hall, user: User, request: Request, now: datetime) -> Suggestions:
    """Writes no page and no memory. Where no base is found, there is no update page to draft."""
    review = None
    with suppress(IvarError):
        review = report.review(hall, request, now)
    return Suggestions(_open_drafts(hall, user, review, now, TIMEOUT_SECONDS))


def review_with_drafts(hall: Hall, user: User, request: Request, now: datetime) -> Offered:
    """Drafts are of the working tree alone, and no fault in them fails the review."""
    review = report.review(hall, request, now)
    if request.feature in (None, hall.branch()):
        with suppress(Exception):
            return Offered(review, _open_drafts(hall, user, review, now, _REVIEW_TIMEOUT_SECONDS))
    return Offered(review, [])


def accept(hall: Hall, user: User, draft: Suggestion, now: datetime) -> Settled:
    done = Settled(draft.id, "accepted")
    if draft.kind == MEMORY:
        with EntryStore(hall, user) as entry_store:
            done = done._replace(memory=remember(entry_store, Fact(draft.body), now).entry.id)
    else:
        page = Draft(draft.kind, draft.title, draft.body)
        try:
            written = write_page(hall, page, now)
        except BadInput as error:
            if error.code not in ("page.exists", "page.slug_invalid"):
                raise
            written = write_page(hall, page._replace(slug=draft.id), now)
        done = done._replace(path=written.path)
    return _recorded(hall, done, now)


def dismiss(hall: Hall, draft: Suggestion, now: datetime) -> Settled:
    return _recorded(hall, Settled(draft.id, "dismissed"), now)


def find(found: Suggestions, id: str) -> Suggestion:
    for draft in found.suggestions:
        if draft.id == id.strip():
            return draft
    message = f"no open draft has the id `{id[:60]}`"
    raise BadInput("suggestion.not_found", message, "`ivar-memory suggest` lists them.")


def _recorded(hall: Hall, done: Settled, now: datetime) -> Settled:
    record(hall, f"{_FAMILY}.{done.state}", done.id, now, data={"path": done.path})
    return done


def _open_drafts(
    hall: Hall, user: User, review: Review | None, now: datetime, timeout: float
) -> list[Suggestion]:
    sessions, settled = _recall(hall, timeout)
    git = Git(hall)
    found = [each for each in updates(git, review) if each.id not in settled] if review else []
    if not sessions:
        return found
    with EntryStore(hall, user, timeout) as entry_store:
        known = [" ".join(words_of(entry.text)) for entry in listed(entry_store, MEMORY)]
    rules = {each.id: each for each in corrections(sessions)}.values()
    unknown = (r for r in rules if not any(" ".join(words_of(r.body)) in text for text in known))
    with open_index(hall) as index:
        for drafts in (_gotchas(git, index, sessions, settled), procedures(sessions), unknown):
            new = (
                each
                for each in drafts
                if each.id not in settled and not similar(index, each.title, each.body, now)
            )
            found += islice(new, MOST_OF_A_KIND)
    return found


def _recall(hall: Hall, timeout: float) -> tuple[list[list[Step]], set[str]]:
    """The latest sessions, and the ids of the drafts that were accepted or dismissed."""
    if not has_observations(hall):
        return [], set()
    with open_state(hall, timeout) as db:
        drain_if_free(hall, db)
        settled = timeline(db, limit=2**62, event=_FAMILY).events
        return latest_sessions(db), {event.text for event in settled}


def _gotchas(
    git: Git, index: Index, sessions: list[list[Step]], settled: set[str]
) -> Iterator[Suggestion]:
    changes = None
    for repair in repairs(sessions):
        command = repair.failure.command
        if repair.id in settled or pages_for_error(index.db, repair.error, command, "1", ()):
            continue
        changes = changes or Changes(git, Memo(index.db))
        if anchors := changes.anchors(repair.files, repair.edits[-1].seen.at):
            yield gotcha(repair, anchors)
