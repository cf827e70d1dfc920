"""JSON with line numbers, and with the comments and trailing commas that settings files have."""

import json
import re
from collections.abc import Iterator

from ivar_memory.anchors.documents.values import MAX_DEPTH, TOO_DEEP, Unreadable, Value
from ivar_memory.base import json_tokens

_LITERAL = re.compile(r"true|false|null|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")

Token = tuple[str, int]


def read(text: str) -> list[Value]:
    tokens = _tokens(text)
    value = _value(next(tokens), tokens, 0)
    if (rest := next(tokens))[0]:
        raise _unexpected(rest)
    return [value]


def _tokens(text: str) -> Iterator[Token]:
    """Yield each token and its line. An empty token marks the end."""
    line, previous = 1, 0
    # Stored fingerprints depend on a lone carriage return not ending a comment.
    for token, start in json_tokens.tokens(text, line_ends="\n"):
        line += text.count("\n", previous, start)
        previous = start
        yield token, line


def _value(first: Token, tokens: Iterator[Token], depth: int) -> Value:
    text, line = first
    if text not in ("{", "["):
        return Value(text if _LITERAL.fullmatch(text) else f'"{_string(first)}', line, line)
    if depth >= MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    content: list[Value] | dict[str, Value] = [] if text == "[" else {}
    closer = "]" if text == "[" else "}"
    while (token := next(tokens))[0] != closer:
        if isinstance(content, list):
            content.append(_value(token, tokens, depth + 1))
        else:
            key = _string(token)
            if (colon := next(tokens))[0] != ":":
                raise _unexpected(colon)
            content[key] = _value(next(tokens), tokens, depth + 1)._replace(line=token[1])
        if (token := next(tokens))[0] == closer:
            break
        if token[0] != ",":
            raise _unexpected(token)
    return Value(content, line, token[1])


def _string(token: Token) -> str:
    text = token[0]
    if len(text) < 2 or text[0] != '"' or text[-1] != '"':
        raise _unexpected(token)
    try:
        return str(json.loads(text, strict=False)) if "\\" in text else text[1:-1]
    except ValueError:
        raise _unexpected(token) from None


def _unexpected(token: Token) -> Unreadable:
    return Unreadable(f"it is not valid JSON at line {token[1]}")
