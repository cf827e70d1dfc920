"""A suggestion, and how recorded text goes into one without becoming markup."""

import hashlib
import re
from typing import NamedTuple

from ivar_memory.base.records import elided
from ivar_memory.review import markdown

MEMORY = "memory"


class Suggestion(NamedTuple):
    """A proposed page, or a memory if `kind` says so. The same lesson has the same `id`."""

    id: str
    kind: str
    title: str
    body: str
    evidence: list[str]


def id_of(kind: str, *essence: str) -> str:
    digest = hashlib.sha256("\0".join(essence).encode(errors="replace")).hexdigest()
    return f"{kind}-{digest[:8]}"


def fenced(text: str, language: str = "text") -> str:
    return markdown.block(language, text.strip()).rstrip("\n")


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#~|]", r"\\\g<0>", " ".join(text.split()))


def shortened(text: str, size: int = 100) -> str:
    return elided(" ".join(text.split()), size)
