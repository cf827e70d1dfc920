"""Files that can be cited only as a whole."""

from ivar_memory.anchors.kinds.interface import AnchorKind
from ivar_memory.anchors.parsing.fingerprints import text_form
from ivar_memory.anchors.parsing.symbols import Outline

KIND = AnchorKind(
    outline=lambda path, source: Outline((), (), sound=True),
    file_form=lambda path, source: text_form(source),
    part_forms=lambda path, source, names: {},
    fault=lambda path, source: None,
    has_parts=False,
)
