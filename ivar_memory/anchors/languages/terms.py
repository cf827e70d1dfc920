"""The light tree that fingerprints are made from, and the rewrites that languages share."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

HOLE = "\0"  # Stands for the code, in the text that `trim` is given.


class Branch(NamedTuple):
    """A node with its tokens and branches.

    Only the tokens and their nesting reach a fingerprint: `kind` is there for rules to read,
    and a branch with one part counts as that part, unless it is a block.
    """

    kind: str
    parts: list[Term]


Term = str | Branch
# Takes a node and the terms of its children. None leaves the node out.
Rule = Callable[["Node", list[Term]], Term | None]

OPENERS = ("(", "[", "{", "<")
CLOSERS = (")", "]", "}", ">")

_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


def kind_of(term: Term) -> str:
    return "" if isinstance(term, str) else term.kind


def parts_of(term: Term) -> list[Term]:
    return [term] if isinstance(term, str) else term.parts


def tokens(term: Term) -> list[str]:
    """Every token under a term, in order."""
    found, pending = [], [term]
    while pending:
        term = pending.pop()
        if isinstance(term, str):
            found.append(term)
        else:
            pending += reversed(term.parts)
    return found


def quoted(value: str) -> str:
    """The token for a string's value, which no other token can equal."""
    return json.dumps(value)


def unescape(written: str, escapes: re.Pattern[str]) -> str:
    """The value of a string's content, given a pattern for one escape.

    The pattern captures a code point as `hex...` or `octal`, a letter such as `n` as `control`,
    a Unicode name as `name`, or a character that stands for itself as `plain`. A match with no
    group stands for nothing.
    """

    def value(match: re.Match[str]) -> str:
        group = match.lastgroup
        if group is None:
            return ""
        if group == "plain":
            return match[group]
        if group == "control":
            return _CONTROLS[match[group]]
        if group == "name":
            try:
                return unicodedata.lookup(match[group])
            except KeyError:
                return match[0]
        point = int(match[group], 8 if group == "octal" else 16)
        return chr(point) if point <= 0x10FFFF else match[0]

    return escapes.sub(value, written)


def number(node: Node, parts: list[Term]) -> Term:
    """A number by its exact value. An integer never equals a float."""
    written = str(parts[0]).lower().replace("_", "")
    if re.fullmatch(r"0x[0-9a-f]{1,99}|0o[0-7]{1,99}|0b[01]{1,99}", written):
        return str(int(written, 0))
    match = re.fullmatch(r"(\d*)(\.\d*)?(?:e([+-]?\d{1,9}))?([a-z]\w*)?", written)
    if not match or (match[2] is None and match[3] is None):
        return written
    whole, fraction, exponent, suffix = match.groups("")
    digits = (whole + fraction[1:]).lstrip("0")
    significant = digits.rstrip("0")
    power = int(exponent or 0) - len(fraction[1:]) + len(digits) - len(significant)
    return f"{significant}e{power}{suffix}" if significant else f"0e0{suffix}"


def unwrap(node: Node, parts: list[Term]) -> Term:
    """Drops parentheses around one term. The nesting still records precedence."""
    return parts[1] if len(parts) == 3 else Branch(node.type, parts)


def dropping(*dropped: str) -> Rule:
    """A rule that leaves out these optional tokens."""
    return lambda node, parts: Branch(node.type, [part for part in parts if part not in dropped])


def sorting(kind: str) -> Rule:
    """A rule that sorts each run of terms of a kind."""
    return lambda node, parts: Branch(node.type, sort_runs(parts, kind))


def lone_comma(parts: list[Term]) -> list[Term]:
    """Drops a last comma unless it is the only one, where it makes a tuple."""
    last = len(parts) - (2 if parts and parts[-1] in CLOSERS else 1)
    if parts.count(",") > 1 and parts[last] == ",":
        return parts[:last] + parts[last + 1 :]
    return parts


def one_tuple(node: Node, parts: list[Term]) -> Term:
    """`(a,)` is a tuple, `(a)` is `a`, and `(a, b,)` is `(a, b)`."""
    return unwrap(node, lone_comma(parts))


def chain(operator: str, parts: list[Term]) -> Branch:
    """One flat run of an associative operator, however it was grouped. A leading one is dropped."""
    if parts[0] == operator:
        parts = parts[1:]
    flat: list[Term] = []
    # Extended in place, or a long run costs its square.
    if parts and kind_of(parts[0]) == operator:
        flat, parts = parts_of(parts[0]), parts[1:]
    for part in parts:
        flat += parts_of(part) if kind_of(part) == operator else [part]
    return Branch(operator, flat)


def logical(node: Node, parts: list[Term]) -> Term:
    """`a && (b && c)` is `a && b && c`."""
    is_associative = parts[1] in ("&&", "||", "??")
    return chain(str(parts[1]), parts) if is_associative else Branch(node.type, parts)


def braced_bodies(node: Node, parts: list[Term]) -> Term:
    """`if (a) b;` is `if (a) { b; }`, where a block is a `compound_statement`."""
    block = "compound_statement"
    for at, part in enumerate(parts):
        if kind_of(part).endswith("_statement") and kind_of(part) != block:
            parts[at] = Branch(block, ["{", part, "}"])
    return Branch(node.type, parts)


def sort_runs(parts: Iterable[Term], kind: str) -> list[Term]:
    """Sorts each run of terms of a kind whose order means nothing, and drops its repeats."""
    result: list[Term] = []
    for sortable, run in groupby(parts, lambda part: kind_of(part) == kind):
        if sortable:
            by_tokens = {tuple(tokens(part)): part for part in run}
            result += [by_tokens[key] for key in sorted(by_tokens)]
        else:
            result += run
    return result


def template(
    node: Node, parts: list[Term], hole: str, trim: Callable[[str], str] = lambda written: written
) -> Term:
    """A string's text after `trim`, then the code in its children of the type `hole`.

    The text comes from the source, since a grammar may keep a string's spaces out of the tree.
    """
    source, start, position = node.text or b"", node.start_byte, 0
    between = []
    for child in node.children:
        if child.type == hole:
            between.append(source[position : child.start_byte - start])
            position = child.end_byte - start
    written = HOLE.join(piece.decode("utf-8") for piece in [*between, source[position:]])
    return Branch(node.type, [quoted(trim(written)), *(p for p in parts if kind_of(p) == hole)])


def without_closing_margin(written: str) -> str:
    """Takes the indentation of the closing quotes off every line."""
    first, *lines = written.split("\n")
    if not lines:
        return written
    margin = _margin(lines[-1])
    return "\n".join([first, *(line[min(margin, _margin(line)) :] for line in lines)])


def without_common_margin(lines: list[str]) -> list[str]:
    """Takes off the indentation that all lines share, blank ones aside."""
    margin = min((_margin(line) for line in lines if line.strip()), default=0)
    return [line[margin:] for line in lines]


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
