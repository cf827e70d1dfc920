"""A page's bytes as text, however an editor saved them."""

import codecs

from ivar_memory.base.text import byte_order_mark, with_newlines
from ivar_memory.pages.model import Issue
from ivar_memory.pages.places import MAX_BYTES

# A byte that is not UTF-8, as "surrogateescape" keeps it, and what it is in Windows-1252.
LEGACY = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def codec_of(data: bytes) -> str:
    """The codec that gives these bytes back. It keeps a byte order mark as U+FEFF."""
    mark, codec = byte_order_mark(data, utf_32=True)
    if mark:
        return codec
    if data[1:4:2] == b"\0\0":  # UTF-16 without its mark, known by the zeros beside ASCII.
        return "utf-16-le"
    return "utf-16-be" if data[0:3:2] == b"\0\0" else "utf-8"


def decode_page(path: str, data: bytes) -> tuple[str, list[Issue]]:
    """A page's text up to the size limit, in normal form, and what was wrong with it."""
    issues = []
    is_whole = len(data) <= MAX_BYTES
    if not is_whole:
        message = f"a page is at most {MAX_BYTES // 1024} KiB, and no more is read; split it"
        issues.append(Issue(path, 1, "lint.too_large", "error", message))
        data = data[:MAX_BYTES]
    if (codec := codec_of(data)) != "utf-8":
        message = f"the file is {codec[:6].upper()}, which git cannot diff; save it as UTF-8"
        issues.append(Issue(path, 1, "lint.not_utf8", "warning", message))
        return normalized(data.decode(codec, "replace")), issues
    try:
        text = codecs.utf_8_decode(data, "strict", is_whole)[0]
    except UnicodeDecodeError as error:
        line = len(data[: error.end].splitlines())
        message = f"byte 0x{data[error.start]:02x} is not UTF-8; save the file as UTF-8"
        issues.append(Issue(path, line, "lint.not_utf8", "error", message))
        text = data.decode(errors="surrogateescape").translate(LEGACY)
    return normalized(text), issues


def normalized(text: str) -> str:
    """With "\\n" line ends, and without byte order marks or NULs."""
    return with_newlines(text.lstrip("\ufeff")).replace("\0", "")
