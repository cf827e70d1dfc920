"""How near each page is to a query. The vectors stay warm in a long-lived process."""

from contextlib import suppress
from functools import lru_cache
from itertools import islice

import numpy

from ivar_memory.base.errors import EnvironmentFailure
from ivar_memory.index.database import Index
from ivar_memory.search.semantic import vectors
from ivar_memory.search.semantic.model import Array, Model


class _Matrix:
    """Vectors by content hash, so none of them ever goes out of date."""

    def __init__(self, width: int) -> None:
        self.row_of: dict[str, int] = {}
        self.rows = numpy.empty((0, width), "float32")

    def add(self, found: dict[str, bytes]) -> None:
        if found:
            rows = numpy.frombuffer(b"".join(found.values()), vectors.NUMBER)
            self.row_of |= {key: row for row, key in enumerate(found, len(self.rows))}
            self.rows = numpy.concatenate([self.rows, rows.reshape(len(found), -1)])


def nearness(index: Index, model: Model, query: Array, keys: dict[int, str]) -> dict[int, float]:
    """Cosines by page. Of the pages that have no vector, the first few in `keys` get one."""
    matrix = _cached_matrix(model)
    if unseen := {key: page for page, key in keys.items() if key not in matrix.row_of}:
        matrix.add(vectors.stored(index.hall, model, unseen))
        missing = islice((key for key in unseen if key not in matrix.row_of), vectors.MAX_NEW_PAGES)
        texts = {key: vectors.page_text(index.db, unseen[key]) for key in missing}
        if new := {key: vectors.packed(model, text) for key, text in texts.items()}:
            matrix.add(new)
            with suppress(EnvironmentFailure):  # A read-only checkout can still use them.
                vectors.store(index.hall, model, new)
    cosines = numpy.nan_to_num(matrix.rows @ query).clip(0, 1).tolist()
    return {page: cosines[matrix.row_of[key]] for page, key in keys.items() if key in matrix.row_of}


@lru_cache(maxsize=1)
def _cached_matrix(model: Model) -> _Matrix:
    return _Matrix(model.width)
