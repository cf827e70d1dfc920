"""Whether search by meaning works, where it is turned on."""

from collections.abc import Iterator

from ivar_memory.base.errors import IvarError
from ivar_memory.base.records import counted
from ivar_memory.index.database import open_index
from ivar_memory.repo.hall import Hall
from ivar_memory.upkeep.checks.problem import Problem


def meaning(hall: Hall) -> Iterator[Problem]:
    """Only warnings: search goes on by words."""
    if not hall.settings.semantic:
        return
    from ivar_memory.search.semantic.choice import REINDEX, required
    from ivar_memory.search.semantic.model import Model
    from ivar_memory.search.semantic.vectors import MAX_NEW_PAGES, stored

    try:
        model = Model(required(hall))
        with open_index(hall) as index:
            keys = {key for (key,) in index.db.execute("SELECT key FROM pages")}
        missing = len(keys) - len(stored(hall, model, keys))
    except IvarError as problem:
        yield Problem(problem.code, "warning", problem.message, problem.hint)
        return
    if missing > MAX_NEW_PAGES:
        message = f"{counted(missing, 'page')} have no vector, and are found by words alone"
        yield Problem("semantic.behind", "warning", message, REINDEX)
