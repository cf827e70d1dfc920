"""The kinds of page, and the tiers that group them. Hooks import this module."""

from ivar_memory.repo.config import DURABLE_KINDS

KINDS = (*DURABLE_KINDS, "session")
TIERS: dict[str, tuple[str, ...]] = {
    "semantic": ("product", "decision", "concept"),
    "procedural": ("gotcha", "procedure"),
    "episodic": ("update", "session"),
}
NUMBERED = ("product", "update")  # Their slugs start with `NNN-`.


def split_number(slug: str) -> tuple[int | None, str]:
    """The number that a slug starts with, if any, and the rest of it."""
    digits, _, rest = slug.partition("-")
    if rest and digits.isascii() and digits.isdigit():
        return int(digits), rest
    return None, slug
