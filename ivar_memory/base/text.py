"""Turning bytes into text: byte order marks and line ends. Hooks import this module."""

import codecs

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def byte_order_mark(data: bytes, *, utf_32: bool = False) -> tuple[bytes, str]:
    """Return the mark that `data` starts with and the codec of the rest: `b""` and UTF-8 if none.

    The marks of UTF-32 are recognized only on request.
    """
    for mark, codec in _MARKS if utf_32 else _MARKS[2:]:
        if data.startswith(mark):
            return mark, codec
    return b"", "utf-8"


def encoding_of(data: bytes) -> str:
    """Return a codec that drops the byte order mark of `data` on reading and writes one back."""
    mark, codec = byte_order_mark(data)
    if not mark:
        return "utf-8"
    return "utf-8-sig" if codec == "utf-8" else "utf-16"


def decode(data: bytes, errors: str = "strict") -> str:
    return data.decode(encoding_of(data), errors)


def with_newlines(text: str) -> str:
    """Return the text with "\\n" for each line end."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
