"""C and C++: which spellings mean the same, and what the preprocessor hides from the grammar."""

import re

from tree_sitter import Node

from ivar_memory.anchors.languages import terms
from ivar_memory.anchors.languages.terms import Branch, Rule, Term

_LITERAL = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TOKEN = re.compile(
    rf"""//[^\n]*|/\*.*?(?:\*/|\Z)|(R"(\w{{0,16}})\(.*?(?:\)\2"|\Z)|(?:u8|[LuU])?(?:{_LITERAL})
    |(?<=\#define\ )\w+\(|[\w.]+|->|\+\+|--|<<|&&|\|\||::|\#\#|[-+*/%&|^<>=!]=|\S)""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPES = re.compile(
    r"""\\(?:(?P<plain>[\\'"?])|(?P<control>[abfnrtv])|(?P<octal>[0-7]{1,3})"""
    r"|x(?P<hex>[0-9a-fA-F]+)|\n)"
)
_COMPOUND = {"{", "}", "#", "if", "else", "for", "while", "do", "switch"}
_OBSTACLES = [
    re.compile(rb"va_arg\s*\([^(),]*(,[^()]*)\)"),
    re.compile(
        rb"(\#[ \t]*if(?:def[ \t]+__cplusplus|[ \t]+defined[ (]+__cplusplus\)?))"
        rb'\s+(?:extern\s+"C"\s*\{|\})[^\n]*\s+(\#[ \t]*endif)'
    ),
    re.compile(rb"(?:class|struct)\s+([A-Z]+_[A-Z_]+)(?=\s+\w+\s*(?:\{|:[^:]|final\b))"),
    re.compile(
        rb"\s([A-Z_]{0,30}(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED|LOCK_FUNCTION)"
        rb"\s*\([^()]*\))(?=\s*[;{=])"
    ),
]
_MACRO = re.compile(
    rb"^[ \t]*\#[ \t]*define[ \t]+\w++(?:\([^()]*\))?+[ \t]*+((?:%s|//[^\n]*+(?<!\\)"
    rb"|/\*(?:(?!\n\n|\n#).){0,2000}?\*/|(?!\*/)[^\n\\]|\\.)++)" % _LITERAL.encode(),
    re.MULTILINE | re.DOTALL,
)


def eased(source: bytes) -> bytes:
    """Covers the idioms that the grammar trips over.

    They are the type in `va_arg`, the `#ifdef` around each half of `extern "C" { }`, the macros in
    `class DB_EXPORT A` and `int a GUARDED_BY(b);`, and a `#define` with a comment or several lines.
    """
    result = bytearray(source)
    for pattern in _OBSTACLES:
        for match in pattern.finditer(source):
            for start, end in match.regs[1:]:
                result[start:end] = re.sub(rb"[^\n]", b" ", source[start:end])
    for match in _MACRO.finditer(source):
        *lines, last = match[1].split(b"\n")
        if lines or b"/" in last:
            filler = [(b"x" * len(line) + b"\\")[1:] for line in lines] + [b"x" * len(last)]
            result[match.start(1) : match.end(1)] = b"\n".join(filler)
    return bytes(result)


def lex(code: str) -> list[str]:
    """The tokens of code that has no tree. As in a tree, `if (a) { b; }` is `if (a) b;`."""
    found: list[str] = []
    before_parentheses: list[str] = []
    is_body_next = False
    brace = None  # Where the body opened, while it may still hold one plain statement.
    for token in _tokens(code):
        if token == "}" and brace is not None and found[-1] == ";":
            del found[brace]
            brace = None
            continue
        if token == "{" and is_body_next:
            brace = len(found)
        elif token in _COMPOUND or found[-1:] == [";"]:
            brace = None
        if token == "(":
            before_parentheses.append(found[-1] if found else "")
        head = before_parentheses.pop() if token == ")" and before_parentheses else ""
        is_body_next = token == "else" or head in ("if", "for", "while")
        found.append(token)
    return found


def _tokens(code: str) -> list[str]:
    """Without comments and layout, and with adjacent strings joined."""
    found: list[str] = []
    for match in _TOKEN.finditer((code + "\n").replace("\\\n", "")):
        token = match[1]
        if token and len(token) > 1 and token[0] == '"':
            token = terms.quoted(terms.unescape(token[1:-1], _ESCAPES))
            if found and len(found[-1]) > 1 and found[-1][0] == '"':
                token = found.pop()[:-1] + token[1:]
        if token:
            found.append(token)
    return found


def _lexed(node: Node, parts: list[Term]) -> Term | None:
    found = _tokens(" ".join(map(str, parts)))
    return " ".join(found) if found else None


def _items(node: Node, parts: list[Term]) -> Term:
    for kind in ("preproc_include", "using_declaration"):
        parts = terms.sort_runs(parts, kind)
    return Branch(node.type, [part for part in parts if part != ";"])


def _directive(node: Node, parts: list[Term]) -> Term:
    """`#  define` is `#define`."""
    parts = [re.sub(r"^#\s+", "#", part) if isinstance(part, str) else part for part in parts]
    return _items(node, parts)


RULES: dict[str, Rule] = {
    **dict.fromkeys(("string_literal", "concatenated_string", "preproc_arg"), _lexed),
    "number_literal": terms.number,
    **dict.fromkeys(("translation_unit", "declaration_list", "compound_statement"), _items),
    **{
        f"preproc_{word}": _directive
        for word in ("if", "ifdef", "else", "elif", "def", "function_def", "include", "call")
    },
    **dict.fromkeys(
        ("if_statement", "else_clause", "while_statement", "do_statement"), terms.braced_bodies
    ),
    **dict.fromkeys(("for_statement", "for_range_loop"), terms.braced_bodies),
}
