"""Ruby: which spellings mean the same."""

import re
import textwrap

from tree_sitter import Node

from ivar_memory.anchors.languages import terms
from ivar_memory.anchors.languages.interface import text
from ivar_memory.anchors.languages.terms import Branch, Rule, Term, kind_of, parts_of

_SINGLE_ESCAPES = re.compile(r"\\(?P<plain>[\\'])")
_ESCAPES = re.compile(r"""\\(?:(?P<plain>[\\'"#])|(?P<control>[abfnrtv])|\n)""")


def _content(node: Node, parts: list[Term]) -> Term:
    """Text is kept apart from tokens until its literal says how to read it."""
    return Branch("text", [terms.quoted(str(parts[0]))])


def _string(node: Node, parts: list[Term]) -> Term:
    """A string by its value, whatever its quotes, with its interpolations as code."""
    is_raw = text(node.child(0)).lstrip(":").startswith(("'", "%q"))
    code = (part for part in parts if kind_of(part) == "interpolation")
    result: list[Term] = []
    value = ""
    for child in node.named_children:
        if child.type == "interpolation":
            result += [terms.quoted(value), next(code)]
            value = ""
        elif is_raw:
            value += terms.unescape(text(child), _SINGLE_ESCAPES)
        elif child.type == "escape_sequence" and not _ESCAPES.fullmatch(text(child)):
            result += [terms.quoted(value), text(child)]
            value = ""
        else:
            value += terms.unescape(text(child), _ESCAPES)
    lead = [":"] if node.type == "delimited_symbol" else []
    return Branch("string", [*lead, *result, terms.quoted(value)])


def _heredoc(node: Node, parts: list[Term]) -> Term:
    """Only `<<~` drops the margin of its text."""
    *lines, closing = text(node).split("\n")
    body, label = "\n".join(lines), closing.strip()
    opening = re.compile(rf"""<<([-~]?)['"`]?{re.escape(label)}""".encode())
    at: Node | None = node
    while at:
        before = at.prev_sibling
        if before and (marks := opening.findall(before.text or b"")):
            return terms.quoted(textwrap.dedent(body) if marks[-1] == b"~" else body)
        at = before or at.parent
    return terms.quoted(body)


def _pair(node: Node, parts: list[Term]) -> Term:
    """`:a => 1` is `a: 1`."""
    key = parts[0]
    if parts[1] == ":" and isinstance(key, str):
        return Branch(node.type, [f":{key}", "=>", *(parts[2:] or [key])])
    if parts[1] == ":":
        return Branch(node.type, [Branch("string", [":", *parts_of(key)]), "=>", *parts[2:]])
    return Branch(node.type, parts)


def _listed(node: Node, parts: list[Term]) -> Term | None:
    """Parentheses around arguments and parameters are optional."""
    inside = parts[1:-1] if parts[0] == "(" else parts
    if not inside and node.type == "method_parameters":
        return None
    return Branch(node.type, ["(", *inside, ")"])


def _block(node: Node, parts: list[Term]) -> Term:
    """`do end` is `{ }`. The nesting records which call takes it."""
    return Branch("block", ["{", *parts[1:-1], "}"])


def _body(node: Node, parts: list[Term]) -> Term | None:
    statements = [part for part in parts if part != "then"]
    return Branch("body_statement", statements) if statements else None


RULES: dict[str, Rule] = {
    **dict.fromkeys(("string_content", "escape_sequence"), _content),
    **dict.fromkeys(("string", "delimited_symbol"), _string),
    "heredoc_beginning": lambda node, parts: "<<" + str(parts[0]).lstrip("<-~"),
    "heredoc_body": _heredoc,
    **dict.fromkeys(("integer", "float"), terms.number),
    "pair": _pair,
    **dict.fromkeys(("argument_list", "method_parameters"), _listed),
    **dict.fromkeys(("block", "do_block"), _block),
    **dict.fromkeys(("body_statement", "block_body", "then"), _body),
    "parenthesized_statements": terms.unwrap,
}
