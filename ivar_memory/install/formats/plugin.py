"""A whole file of ours. Its first line says so, and one without that line is someone else's."""

from ivar_memory.base.files import template
from ivar_memory.install.formats.text import Unsafe, in_line_ends_of
from ivar_memory.providers.interface import Plugin

_MARK = "Written by `ivar-memory sync`"


def add(text: str | None, part: Plugin) -> str:
    if text and remove(text) is not None:
        raise Unsafe("was not written by ivar-memory")
    return in_line_ends_of(text or "", template(f"agents/{part.template}"))


def remove(text: str) -> str | None:
    return None if _MARK in text.partition("\n")[0] else text
