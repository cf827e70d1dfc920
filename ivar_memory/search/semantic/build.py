"""What `reindex` does for search by meaning: get the model, and embed every page."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ivar_memory.index.database import open_index
from ivar_memory.repo.hall import Hall, prepare_state
from ivar_memory.search.semantic import vectors
from ivar_memory.search.semantic.blend import reset_warning
from ivar_memory.search.semantic.choice import remember, remembered, require_extra
from ivar_memory.search.semantic.fetch import DEFAULT_MODEL, obtain
from ivar_memory.storage.sqlite import ReadTransaction

_BATCH = 32


class Embedded(NamedTuple):
    """Of the pages' `vectors`, `new` were made in this run."""

    model: str
    vectors: int
    new: int


def embed_pages(
    hall: Hall,
    source: str | None = None,
    track: Callable[[Sequence[str]], Iterable[str]] = iter,
) -> Embedded:
    """Give every page a vector. An interrupted run keeps the vectors that it made.

    Without a `source` the model is the last one, or the default. `track` can show progress.
    """
    require_extra()
    prepare_state(hall.shared_state)
    before = remembered(hall)
    model = obtain(source or (before.source if before else DEFAULT_MODEL), before)
    if before:
        vectors.discard_if_damaged(hall)
    else:  # Any that are there came from elsewhere.
        vectors.discard(hall)
    remember(hall, model.choice)
    reset_warning(hall)
    with open_index(hall, verify=False) as index:
        pages = dict(index.db.execute("SELECT key, id FROM pages"))
        missing = sorted(pages.keys() - vectors.stored(hall, model, pages).keys())
        batch: dict[str, bytes] = {}
        try:
            for key in track(missing):
                with ReadTransaction(index.db):  # Another process may have seen the page change.
                    same = "SELECT 1 FROM pages WHERE id = ? AND key = ?"
                    if not index.db.execute(same, (pages[key], key)).fetchone():
                        continue
                    text = vectors.page_text(index.db, pages[key])
                batch[key] = vectors.packed(model, text)
                if len(batch) == _BATCH:
                    vectors.store(hall, model, batch)
                    batch.clear()
        finally:
            vectors.store(hall, model, batch)
    vectors.prune(hall, model, pages)
    return Embedded(model.choice.source, len(pages), len(missing))
