"""Which stored anchors point at a piece of code. Hooks import this module."""

import sqlite3

from ivar_memory.storage.sqlite import storable


def anchors_on(
    db: sqlite3.Connection, path: str, symbol: str | None = None
) -> list[tuple[int, int]]:
    """The page and position of each anchor on a target or inside it, in one indexed lookup.

    A folder's path ends with `/`, and the hall's top is `/`.
    """
    values: tuple[str | bytes, ...]
    # Names that start with a prefix sort between it and the prefix with its next last letter.
    if path == "/":
        where, values = "1", ()
    elif path.endswith("/"):
        where, values = "path >= ? AND path < ?", (storable(path), storable(path[:-1] + "0"))
    elif symbol:
        where = "path = ? AND (symbol = ? OR (symbol >= ? AND symbol < ?))"
        values = (storable(path), symbol, f"{symbol}.", f"{symbol}/")
    else:
        where, values = "path = ?", (storable(path),)
    return db.execute(f"SELECT page, position FROM anchors WHERE {where}", values).fetchall()
