"""What `query` and `show` are given to judge drift with. A current index never calls it."""

from collections.abc import Collection

from ivar_memory.index.database import Index


def judge_drift(index: Index, pages: Collection[str]) -> dict[str, bool | None]:
    from ivar_memory.staleness.drift import have_drifted

    return have_drifted(index, pages)
