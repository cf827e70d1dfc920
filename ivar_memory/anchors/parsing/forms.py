"""From a syntax tree to its canonical form: a list of short pieces of text.

A piece holds tokens, `⟨ ⟩` for the nesting of expressions and `⟦ ⟧` for that of blocks. The
grammar's names for nodes stay out, so a release of it that renames one changes no fingerprint.
"""

from __future__ import annotations

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from ivar_memory.anchors.languages.terms import CLOSERS, OPENERS, Branch, Term

if TYPE_CHECKING:
    from tree_sitter import Node

    from ivar_memory.anchors.languages.interface import Language
    from ivar_memory.anchors.parsing.syntax import Parsed

MASK = "◊"
_CUT = ""


def term_of(parsed: Parsed, root: Node, masked: str = "") -> Term | None:
    """An error-free node after its language's rules, with the identifier `masked` hidden."""
    language, source = parsed.language, parsed.source
    ignored, atoms, rules = language.ignored, language.atoms, language.rules
    result: list[Term] = []
    # An explicit stack: a long chain of `+` nests deeper than Python can recurse.
    pending: list[tuple[Node, Iterator[Node], list[Term]]] = [(root, iter([root]), result)]
    position = root.start_byte
    while pending:
        parent, children, parts = pending[-1]
        for node in children:
            start = node.start_byte
            if start > position and (hidden := _hidden(language, source[position:start])):
                parts.append(hidden)
            kind = node.type
            if node.child_count and kind not in atoms and kind not in ignored:
                position = start
                pending.append((node, iter(node.children), []))
                break
            position = node.end_byte
            if kind in ignored or start == position:
                continue
            token = source[start:position].decode("utf-8")
            if token == masked and kind in language.identifiers:
                parts.append(MASK)
            elif kind not in rules or not node.is_named:
                parts.append(token)
            elif (term := rules[kind](node, [token])) is not None:
                parts.append(term)
        else:
            pending.pop()
            if not pending:
                break
            if hidden := _hidden(language, source[position : parent.end_byte]):
                parts.append(hidden)
            position, kind = parent.end_byte, parent.type
            if kind not in language.tuples:
                _drop_last_comma(parts)
            term = rules[kind](parent, parts) if kind in rules else Branch(kind, parts)
            if term is not None:
                pending[-1][2].append(term)
    return result[0] if result else None


def pieces(term: Term, blocks: Set[str]) -> list[str]:
    """A term as text, cut around each statement and each item of a list."""
    done: list[str] = []
    piece: list[str] = []
    pending = [term]
    while pending:
        term = pending.pop()
        if isinstance(term, Branch):
            pending += reversed(_layout(term, blocks))
        elif term == _CUT or (term == "," and piece):
            # The cut stands for the comma, so that a new last item leaves the one before it equal.
            if piece:
                done.append(" ".join(piece))
                piece = []
        else:
            piece.append(term)
            if term in (",", ";"):
                pending.append(_CUT)
    return [*done, " ".join(piece)] if piece else done


def _hidden(language: Language, gap: bytes) -> str:
    """A token that the grammar keeps out of the tree, such as the comma in Rust's `$(a),*`."""
    written = gap.replace(b"\\\n", b"").strip().decode("utf-8")
    return " ".join(language.lex(written)) if written and language.lex else written


def _layout(branch: Branch, blocks: Set[str]) -> list[Term]:
    kind, parts = branch
    if kind in blocks:
        laid: list[Term] = ["⟦", _CUT]
        for part in parts:
            if part != "," and (isinstance(part, str) or part.parts):
                laid += (part, _CUT)
        return [*laid, "⟧"]
    if len(parts) == 1:
        return parts
    if "," in parts and parts[0] in OPENERS and parts[-1] in CLOSERS:
        last = [_CUT, ","] if parts[-2] == "," else [_CUT]
        return ["⟨", parts[0], _CUT, *parts[1:-1], *last, parts[-1], "⟩"]
    return ["⟨", *parts, "⟩"]


def _drop_last_comma(parts: list[Term]) -> None:
    if len(parts) > 1 and parts[-1] == ",":
        del parts[-1]
    elif len(parts) > 2 and parts[-2] == "," and parts[-1] in CLOSERS:
        del parts[-2]
