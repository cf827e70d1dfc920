"""The warnings for changed files that had to stand in for the symbols that pages cite."""

from collections.abc import Mapping, Sequence

from ivar_memory.anchors.fallbacks import fallback_message, means_a_symbol
from ivar_memory.base.records import Notice
from ivar_memory.staleness.diff import Diff
from ivar_memory.staleness.follow import Track


def unparsed_files(diff: Diff, tracks: Mapping[str, Sequence[Track]]) -> list[Notice]:
    """One for each file, given each page's tracks."""
    files = {
        after.path
        for page, followed in tracks.items()
        for span, before, after, *_ in followed
        if after and not after.symbol and (before.symbol or means_a_symbol(page, span, before.path))
    }
    return [
        Notice("review.file_unparsed", fallback_message(diff.new.tree, path))
        for path in sorted(files)
        if not diff.new.code.is_sound(path)
    ]
