"""Java. A constructor is no symbol: it has its class's name, which must stay unambiguous."""

import re
from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Node

from ivar_memory.anchors.languages import jvm, terms
from ivar_memory.anchors.languages.interface import Definition, Language, named, text
from ivar_memory.anchors.languages.terms import Branch, Term, kind_of, parts_of

_TYPES = ("interface_declaration", "enum_declaration", "annotation_type_declaration")
_BLOCKS = (
    *("program", "block", "constructor_body", "class_body", "interface_body", "enum_body"),
    *("enum_body_declarations", "annotation_type_body", "switch_block"),
)
_INTEGERS = ("decimal_integer_literal", "hex_integer_literal", "binary_integer_literal")
_ENDS_IN_OCTAL = re.compile(r"\\[0-7]{1,2}$")


def _record(node: Node, owner: Definition | None) -> Iterator[Definition]:
    components = node.child_by_field_name("parameters")
    for record in named("class", body="body")(node, owner):
        yield record
        for component in components.named_children if components else ():
            if at := component.child_by_field_name("name"):
                yield Definition(f"{record.name}.{text(at)}", "field", at, component)


def _field(node: Node, owner: Definition | None) -> Iterator[Definition]:
    if (declaration := node.parent) and owner:
        words = {word.type for word in declaration.children[0].children}
        is_constant = declaration.type == "constant_declaration" or words >= {"static", "final"}
        yield from named("constant" if is_constant else "field")(node, owner)


def _string(node: Node, parts: list[Term]) -> Term:
    """A text block loses its margin and the spaces that end its lines."""
    written = str(parts[0])
    if not written.startswith('"""'):
        return Branch("string", [written])
    lines = terms.without_common_margin(written.split("\n")[1:])
    return terms.quoted("\n".join(line.rstrip(" \t") for line in lines))


def _binary(node: Node, parts: list[Term]) -> Term:
    """`x + "a" + "b"` is `x + "ab"`: formatters split long strings."""
    left, operator, right = parts[0], parts[1], parts[-1]
    if operator == "+" and kind_of(right) == "string":
        is_sum = kind_of(left) == node.type and parts_of(left)[1] == "+"
        last = parts_of(left)[-1] if is_sum else left
        if kind_of(last) == "string":
            start, rest = str(parts_of(last)[0])[:-1], str(parts_of(right)[0])[1:]
            if not (rest[0].isdigit() and _ENDS_IN_OCTAL.search(start[-3:])):
                parts_of(last)[0] = start + rest
                return left
    return Branch(node.type, parts)


def _block(node: Node, parts: list[Term]) -> Term | None:
    """A semicolon alone among statements or members means nothing."""
    kept = terms.sort_runs((part for part in parts if part != ";"), "import_declaration")
    return Branch(node.type, kept) if kept else None


LANGUAGE = Language(
    grammar=tree_sitter_java.language,
    definitions={
        "class_declaration": named("class", body="body"),
        "record_declaration": _record,
        **dict.fromkeys(_TYPES, named("type", body="body")),
        "method_declaration": named("function"),
        "annotation_type_element_declaration": named("function"),
        "enum_constant": named("constant"),
        "variable_declarator": _field,
    },
    imports={"import_declaration": jvm.imported},
    containers={"enum_body_declarations"},
    wrappers={"field_declaration", "constant_declaration"},
    overloads=True,
    identifiers={"identifier", "type_identifier"},
    blocks={*_BLOCKS, "switch_block_statement_group"},
    ignored={"line_comment", "block_comment"},
    atoms={"string_literal", "character_literal"},
    rules={
        **dict.fromkeys(_BLOCKS, _block),
        **dict.fromkeys((*_INTEGERS, "decimal_floating_point_literal"), terms.number),
        "string_literal": _string,
        "binary_expression": _binary,
        "modifiers": jvm.modifiers,
        "parenthesized_expression": terms.unwrap,
        "inferred_parameters": terms.unwrap,
    },
)
