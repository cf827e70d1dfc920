"""Keys of JSON, YAML and TOML: `package.json#scripts.build`."""

import re

from ivar_memory.anchors.documents.document import read_document
from ivar_memory.anchors.kinds.interface import AnchorKind
from ivar_memory.anchors.parsing.fingerprints import text_form


def _file_form(path: str, source: bytes) -> list[str]:
    document = read_document(path, source)
    return text_form(source) if document.fault else document.form()


KIND = AnchorKind(
    outline=lambda path, source: read_document(path, source).outline("key"),
    file_form=_file_form,
    part_forms=lambda path, source, names: read_document(path, source).key_forms(names),
    fault=lambda path, source: read_document(path, source).fault,
    read_part=lambda written: tuple(re.sub("[\"']", "", written).split(".")),
)
