"""The index's note of which pages have drifted."""

import json
import os
from collections.abc import Callable, Collection, Mapping, Sequence

from ivar_memory.base.errors import IvarError
from ivar_memory.index.database import Index, healing
from ivar_memory.index.stamps import stamp
from ivar_memory.repo.hall import RECEIPTS
from ivar_memory.storage.sqlite import Transaction

# The rules live in review/, above this layer, so they are passed in.
DriftJudge = Callable[[Index, Collection[str]], Mapping[str, bool | None]]


@healing
def drift_marks(
    index: Index, pages: Sequence[str], judge: DriftJudge | None
) -> dict[str, bool | None]:
    """Whether each page has drifted; None where that cannot be told. Bind the pages first.

    A note lasts as long as the page's anchors, the receipts and the settings stay as they are.
    """
    marks: dict[str, bool | None] = dict.fromkeys(pages)
    if judge is None or not pages:
        return marks
    rows = index.db.execute(
        """SELECT id, path, kind, spans = '[]', bound_to || ?, judged_in, drifted
        FROM pages JOIN details ON details.page = id LEFT JOIN drift ON drift.page = id
        WHERE path IN (SELECT value FROM json_each(?)) AND kind != 'session'""",
        (surroundings(index), json.dumps(list(pages))),
    )
    due = {}
    for page, path, kind, cites_nothing, state, judged_in, drifted in rows.fetchall():
        if cites_nothing or kind == "update":
            marks[path] = False
        elif state and state == judged_in:
            marks[path] = None if drifted is None else bool(drifted)
        elif state:
            due[path] = page, state
    if due:
        try:
            marks |= judge(index, due)
        except IvarError:  # Search works without git.
            return marks
        with Transaction(index.db):
            notes = [(page, state, marks[path]) for path, (page, state) in due.items()]
            index.db.executemany(
                """INSERT INTO drift VALUES (?1, ?2, ?3, 0, NULL)
                ON CONFLICT (page) DO UPDATE SET judged_in = ?2, drifted = ?3, settled = 0""",
                notes,
            )
    return marks


@healing
def judge_all(index: Index, judge: DriftJudge | None) -> None:
    """Leave no page for a query to judge. Bind the pages first."""
    rows = index.db.execute("SELECT path FROM pages WHERE bound_to != ''")
    drift_marks(index, [path for (path,) in rows], judge)


def surroundings(index: Index) -> str:
    """What a note depends on besides the state of the code."""
    return f" {_receipts_stamp(index)} {index.hall.settings.written!a}"


def _receipts_stamp(index: Index) -> str:
    try:
        return stamp(os.stat(index.hall.file(RECEIPTS)))
    except OSError:
        return ""
