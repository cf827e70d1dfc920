"""Ruby: where its symbols are. A name keeps its `?`, `!` or `=`."""

import re
from collections.abc import Iterator

import tree_sitter_ruby
from tree_sitter import Node

from ivar_memory.anchors.languages.interface import (
    EXTENSION,
    NAMESPACE,
    Definition,
    Language,
    Naming,
    text,
)
from ivar_memory.anchors.languages.ruby_rules import RULES

_SCOPES = ("class", "module")
_METHODS = ("method", "singleton_method")
_ATTRIBUTES = ("attr_reader", "attr_writer", "attr_accessor")
_NAMES_A_METHOD = ("define_method", "alias_method", "scope")
_MAKES_A_CLASS = re.compile(r"(?:Class|Module|Struct)\.new\b|Data\.define\b")


def _dotted(at: Node) -> str:
    return ".".join(text(at).replace("::", " ").split())


def _scope(node: Node, owner: Definition | None) -> Iterator[Definition]:
    """One that is opened only to hold others, as it is in every file of a gem, is no symbol."""
    at, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    inside = [child for child in body.named_children if not child.is_extra] if body else []
    holds_only = inside and all(child.type in _SCOPES for child in inside)
    if at:
        kind = "class" if node.type == "class" else "type"
        is_shell = holds_only and not node.child_by_field_name("superclass")
        yield Definition(_dotted(at), NAMESPACE if is_shell else kind, at, node, body)


def _singleton(node: Node, owner: Definition | None) -> Iterator[Definition]:
    yield Definition("", EXTENSION, node, node, node.child_by_field_name("body"))


def _method(node: Node, owner: Definition | None) -> Iterator[Definition]:
    if at := node.child_by_field_name("name"):
        yield Definition(text(at).lstrip(":"), "function", at, node, implied=_heredocs(node))


def _constant(node: Node, owner: Definition | None) -> Iterator[Definition]:
    at, value = node.child_by_field_name("left"), node.child_by_field_name("right")
    if at and value and at.type in ("constant", "scope_resolution"):
        if _MAKES_A_CLASS.match(text(value)):
            block = value.child_by_field_name("block")
            yield Definition(_dotted(at), "class", at, node, block)
        else:
            yield Definition(_dotted(at), "constant", at, node, implied=_heredocs(node))


def _heredocs(node: Node) -> tuple[Node, ...]:
    """The grammar puts a heredoc's text after the statement that opens it."""
    found: list[Node] = []
    last = node
    while "<<" in text(node) and (after := last.next_sibling or last.parent):
        if after.type == "heredoc_body":
            found.append(after)
        elif last.next_sibling and not after.is_extra:
            break
        last = after
    return tuple(found)


def _call(node: Node, owner: Definition | None) -> Iterator[Definition]:
    called, listed = text(node.child_by_field_name("method")), node.child_by_field_name("arguments")
    if node.child_by_field_name("receiver"):
        return
    if called in ("included", "class_methods") and owner:
        yield Definition("", EXTENSION, node, node, node.child_by_field_name("block"))
    for position, argument in enumerate(listed.named_children if listed else ()):
        name = text(argument).lstrip(":")
        if argument.type in _METHODS:  # `private def close`
            yield from (found._replace(node=node) for found in _method(argument, owner))
        elif argument.type == "simple_symbol" and called in _ATTRIBUTES:
            yield Definition(name, "field", argument, argument, implied=(called,))
        elif argument.type == "simple_symbol" and called in _NAMES_A_METHOD and not position:
            yield Definition(name, "function", argument, node)


def _is_require(node: Node) -> bool:
    return text(node.child_by_field_name("method")) in ("require", "require_relative")


LANGUAGE = Language(
    grammar=tree_sitter_ruby.language,
    naming=Naming(qualifies_types=True),
    definitions={
        **dict.fromkeys(_SCOPES, _scope),
        **dict.fromkeys((*_METHODS, "alias"), _method),
        **dict.fromkeys(("assignment", "operator_assignment"), _constant),
        "singleton_class": _singleton,
        "call": _call,
    },
    imports={"call": lambda node: ()},  # A `require` does not say which names it brings.
    is_import=_is_require,
    containers={
        *("body_statement", "block_body", "begin", "if", "unless", "then", "else", "elsif"),
        *("if_modifier", "unless_modifier"),
    },
    wrappers=frozenset(),
    identifiers={"identifier", "constant"},
    blocks={"program", "body_statement", "then", "else"},
    ignored={"comment", ";", "empty_statement"},
    atoms={"character"},
    tuples={"block_parameters", "left_assignment_list", "array_pattern"},
    rules=RULES,
)
