"""Rust: where its symbols are."""

from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Node

from ivar_memory.anchors.languages.interface import (
    EXTENSION,
    NAMESPACE,
    Definition,
    Language,
    Naming,
    named,
    text,
)
from ivar_memory.anchors.languages.rust_rules import RULES, use_paths

_OWN = ("crate", "self", "super", "Self", "$crate")
_INSIDE = ("type", "name", "trait", "element")


def _bare(at: Node | None) -> Node | None:
    while at and (inner := next(filter(None, map(at.child_by_field_name, _INSIDE)), None)):
        at = inner
    return at


def _impl(node: Node, owner: Definition | None) -> Iterator[Definition]:
    """Members are named after the bare type: `Pool` for `&mut db::Pool<T>`."""
    at = _bare(node.child_by_field_name("type"))
    if at and not text(at).isidentifier():  # A tuple has no name, so its trait lends one.
        at = _bare(node.child_by_field_name("trait"))
    if at:
        yield Definition(text(at), EXTENSION, at, node, node.child_by_field_name("body"))


def _foreign(node: Node, owner: Definition | None) -> Iterator[Definition]:
    yield Definition("", NAMESPACE, node, node, node.child_by_field_name("body"))


def _use(node: Node) -> Iterator[tuple[str, str]]:
    for path in use_paths(node):
        steps, _, alias = path.partition(" as ")
        words = steps.removeprefix("::").removesuffix("::self").split("::")
        if words[0] not in _OWN:
            yield from (
                (name, words[0]) for name in (words[-1], alias) if name not in ("", "*", "_")
            )


def _crate(node: Node) -> Iterator[tuple[str, str]]:
    name = text(node.child_by_field_name("name"))
    if name not in _OWN:
        yield text(node.child_by_field_name("alias")) or name, name


LANGUAGE = Language(
    grammar=tree_sitter_rust.language,
    naming=Naming(sigil="!"),
    definitions={
        **dict.fromkeys(
            ("function_item", "function_signature_item", "macro_definition"), named("function")
        ),
        **dict.fromkeys(
            ("struct_item", "enum_item", "union_item", "trait_item"), named("type", body="body")
        ),
        "type_item": named("type"),
        "associated_type": named("type"),
        "const_item": named("constant"),
        "static_item": named("variable"),
        "enum_variant": named("constant", body="body"),
        "field_declaration": named("field"),
        "mod_item": named(NAMESPACE, body="body"),
        "foreign_mod_item": _foreign,
        "impl_item": _impl,
    },
    imports={"use_declaration": _use, "extern_crate_declaration": _crate},
    containers=frozenset(),
    wrappers=frozenset(),
    prefixes={"attribute_item"},
    identifiers={"identifier", "field_identifier", "type_identifier", "shorthand_field_identifier"},
    blocks={"source_file", "block", "declaration_list", "match_block"},
    ignored={"line_comment", "block_comment", "empty_statement"},
    atoms={"string_literal", "raw_string_literal", "char_literal"},
    tuples={
        *("tuple_expression", "tuple_type", "tuple_pattern"),
        *("token_tree", "token_tree_pattern", "token_repetition", "token_repetition_pattern"),
    },
    rules=RULES,
)
