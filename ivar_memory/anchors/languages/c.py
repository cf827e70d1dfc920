"""C. A prototype or an `extern` only announces a symbol, and is none."""

import re
from collections.abc import Iterator
from functools import lru_cache

import tree_sitter_c
from tree_sitter import Node

from ivar_memory.anchors.languages import terms
from ivar_memory.anchors.languages.interface import EXTENSION, Definition, Language, named, text
from ivar_memory.anchors.languages.terms import Branch, Term

_RECORDS = ("struct_specifier", "union_specifier", "enum_specifier", "class_specifier")
_NESTED = ("parenthesized_declarator", "reference_declarator", "attributed_declarator")
_INDIRECT = ("pointer_declarator", "reference_declarator", "array_declarator")
_CONDITIONALS = {f"preproc_{word}" for word in ("if", "ifdef", "else", "elif", "elifdef")}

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


def _declared(declarator: Node) -> tuple[str, Node, bool]:
    """A declarator's dotted name, where its last part is, and whether it names a function."""
    at, is_function, scope = declarator, False, ""
    while True:
        inner = None
        if at.type == "qualified_identifier":
            owner = text(at.child_by_field_name("scope")).partition("<")[0].strip()
            scope += f"{owner}." if owner else ""
            inner = at.child_by_field_name("name")
        elif at.type in ("template_function", "template_method", "template_type"):
            inner = at.child_by_field_name("name")
        elif at.type in _NESTED:
            inner = next((part for part in at.named_children if not part.is_extra), None)
        elif at.type.endswith("_declarator"):
            inner = at.child_by_field_name("declarator")
        if at.type == "function_declarator" or at.type in _INDIRECT:
            is_function = at.type == "function_declarator"
        if inner is None:
            break
        at = inner
    name = text(at)
    if at.type == "operator_cast":
        name, is_function = name.partition("(")[0], True
    return scope + re.sub(r"\s+", "", name), at, is_function


def _function(node: Node, owner: Definition | None) -> Iterator[Definition]:
    if declarator := node.child_by_field_name("declarator"):
        name, at, is_function = _declared(declarator)
        # `TEST(Pool, Drains) { }` uses a macro, and defines nothing of that name.
        is_macro = name.isupper() and "." not in name and not node.child_by_field_name("type")
        if is_function and (not is_macro or (owner and owner.name == name)):
            yield Definition(name, "method" if "." in name else "function", at, node)


def _record(node: Node, owner: Definition | None) -> Iterator[Definition]:
    """The members of a record with no tag belong to the scope around it."""
    tag, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if body and tag:
        name, at, _ = _declared(tag)
        yield Definition(
            name, "class" if node.type == "class_specifier" else "type", at, node, body
        )
    elif body:
        yield Definition("", EXTENSION, node, node, body)


def _declaration(node: Node, owner: Definition | None) -> Iterator[Definition]:
    base = node.child_by_field_name("type")
    record = base if base and base.type in _RECORDS else None
    tag = text(record.child_by_field_name("name")) if record else ""
    body = record.child_by_field_name("body") if record else None
    declarators = node.children_by_field_name("declarator")
    is_typedef = node.type == "type_definition"
    if record and (tag or not declarators):
        yield from _record(record, owner)
    words = {
        text(part)
        for part in node.children
        if part.type.endswith(("_qualifier", "_class_specifier"))
    }
    elsewhere = "extern" in words or ("static" in words and node.type == "field_declaration")
    for declarator in declarators:
        name, at, is_function = _declared(declarator)
        has_value = declarator.type == "init_declarator" or node.child_by_field_name(
            "default_value"
        )
        members = None if tag else body
        if is_typedef:
            if name != tag:
                yield Definition(name, "type", at, node, members)
        elif is_function:
            if has_value:  # `virtual void close() = 0` is all the definition that there is.
                yield Definition(name, "function", at, node)
        elif has_value or not elsewhere:
            fixed = has_value and words & {"const", "constexpr"}
            kind = "constant" if fixed else "field" if "." in name else "variable"
            yield Definition(name, kind, at, node, members)


def _enumerator(node: Node, owner: Definition | None) -> Iterator[Definition]:
    """One with no value counts on from the last that has one."""
    start, steps = _counts(node.parent)[node.start_byte]
    for definition in named("constant")(node, owner):
        yield definition._replace(implied=(*start, f"+{steps}"))


@lru_cache(maxsize=8)  # One pass for a whole list, which may hold thousands.
def _counts(parent: Node) -> dict[int, tuple[list[Node], int]]:
    counts: dict[int, tuple[list[Node], int]] = {}
    start: list[Node] = []
    steps = -1
    for node in parent.named_children:
        if not node.is_extra:
            value = node.children_by_field_name("value")
            start, steps = (value, 0) if value else (start, steps + 1)
            counts[node.start_byte] = ([] if value else start, steps)
    return counts


def _constant_macro(node: Node, owner: Definition | None) -> Iterator[Definition]:
    tested = node.parent.child_by_field_name("name") if node.parent else None
    for definition in named("constant")(node, owner):
        is_guard = definition.name == text(tested) and not node.child_by_field_name("value")
        if not is_guard:
            yield definition


def _is_whole(node: Node) -> bool:
    """A macro ends with its line, and a declaration with no braces at its semicolon."""
    written = text(node)
    ends = written.startswith("#") or (written.endswith(";") and "{" not in written)
    return ends and not node.has_error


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


LANGUAGE = Language(
    grammar=tree_sitter_c.language,
    definitions={
        "function_definition": _function,
        **dict.fromkeys(_RECORDS, _record),
        **dict.fromkeys(("declaration", "field_declaration", "type_definition"), _declaration),
        "enumerator": _enumerator,
        "preproc_def": _constant_macro,
        "preproc_function_def": named("function"),
    },
    imports={"preproc_include": lambda node: ()},
    containers={*_CONDITIONALS, "linkage_specification", "declaration_list"},
    identifiers={"identifier", "field_identifier", "type_identifier"},
    blocks={
        *("translation_unit", "compound_statement", "declaration_list", "field_declaration_list"),
        *_CONDITIONALS,
    },
    ignored={"comment", "\n"},
    atoms={"string_literal", "char_literal", "raw_string_literal"},
    tuples={"argument_list"},  # A macro's last argument may be empty.
    rules={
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
    },
    eased=eased,
    is_whole=_is_whole,
    lex=lex,
)
