"""C++: C with classes and namespaces. It reads `.h` too, since it covers C's declarations."""

from collections.abc import Iterator

import tree_sitter_cpp
from tree_sitter import Node

from ivar_memory.anchors.languages import c
from ivar_memory.anchors.languages.interface import NAMESPACE, Definition, Naming, named, text

_BASE = c.LANGUAGE


def _namespace(node: Node, owner: Definition | None) -> Iterator[Definition]:
    at = node.child_by_field_name("name")
    name = ".".join(text(at).replace("::", " ").split())
    yield Definition(name, NAMESPACE, at or node, node, node.child_by_field_name("body"))


def _using(node: Node) -> Iterator[tuple[str, str]]:
    for child in node.named_children:
        steps = text(child).replace("::", " ").split()
        if len(steps) > 1 and not any(part.type == "namespace" for part in node.children):
            yield steps[-1], steps[0]


LANGUAGE = _BASE._replace(
    grammar=tree_sitter_cpp.language,
    naming=Naming(qualifies_types=True),
    definitions={
        **_BASE.definitions,
        "namespace_definition": _namespace,
        "alias_declaration": named("type"),
        "concept_definition": named("type"),
    },
    imports={**_BASE.imports, "using_declaration": _using},
    wrappers={"template_declaration"},
    # In a class, `using Base::open` passes on a member.
    is_import=lambda node: not node.parent or node.parent.type != "field_declaration_list",
)
