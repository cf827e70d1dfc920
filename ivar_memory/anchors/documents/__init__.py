"""Files whose parts are keys or headings. They are read only when a page cites them."""

_PUNCTUATION = bytes(byte for byte in range(128) if not chr(byte).isalnum())


def may_hold(source: bytes, name: str) -> bool:
    """False only if the text cannot have this key or heading. It spares a parse."""
    leaf = name.rpartition(".")[2].rstrip("0123456789")  # A repeated heading is numbered.
    if not leaf.isascii() or b"\0" in source:
        return True
    letters = source.translate(None, _PUNCTUATION).decode("ascii", "ignore").lower()
    return leaf.encode().translate(None, _PUNCTUATION).decode().lower() in letters
