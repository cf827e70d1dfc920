"""Symbols of source code: `Pool.acquire`, or `pool.py#acquire`."""

from ivar_memory.anchors.kinds.interface import AnchorKind
from ivar_memory.anchors.parsing.fingerprints import definition_forms, source_form
from ivar_memory.anchors.parsing.symbols import source_outline
from ivar_memory.anchors.parsing.syntax import refusal

# `refusal` does not parse, since the file may crash the parser.
KIND = AnchorKind(source_outline, source_form, definition_forms, refusal)
