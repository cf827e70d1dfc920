"""What a kind of anchor provides. Binding, history, moves and the rules know no more of it."""

from collections.abc import Callable, Set
from typing import NamedTuple

from ivar_memory.anchors.parsing.symbols import Outline


class AnchorKind(NamedTuple):
    """How the files of one kind are read. The first four functions take a path and its bytes."""

    # The parts that a page can cite.
    outline: Callable[[str, bytes], Outline]
    # What the whole file's fingerprint is taken of.
    file_form: Callable[[str, bytes], list[str]]
    # The same for each of the named parts.
    part_forms: Callable[[str, bytes, Set[str]], dict[str, list[str]]]
    # Why the file cannot be read into parts, as a clause.
    fault: Callable[[str, bytes], str | None]
    # Whether its files have parts at all.
    has_parts: bool = True
    # Splits what follows `path#` into a part's name. With this, a part is cited only in that way,
    # in full, and never leaves its file. Without it, a name alone can cite the part.
    read_part: Callable[[str], tuple[str, ...]] | None = None
    # The text that people wrote, with empty lines in place of any that this tool generated.
    own_text: Callable[[str], str] = lambda text: text
    # Whether the form leaves out comments and layout, which the lines have.
    ignores_layout: bool = True
