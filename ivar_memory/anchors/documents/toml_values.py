"""TOML: the standard library gives the values, and a scan of the valid text their lines."""

import re
import tomllib
from collections.abc import Iterator

from ivar_memory.anchors.documents.values import MAX_DEPTH, TOO_DEEP, Unreadable, Value

_TOKEN = re.compile(
    r""""{3}(?>(?:[^"\\]++|\\.|"(?!""))*)"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'
    |\#[^\n]*+|[\w-]++|[\n\[\]{}=]""",
    re.VERBOSE | re.DOTALL,
)
# The standard parser takes quadratic time and memory over the parts of one key.
_LONG_KEY = re.compile(r"""^[ \t\[]*+(?:[\w \t"'-]++\.){200}""", re.MULTILINE)

Key = tuple[str, ...]
Lines = tuple[int, int]


def read(text: str) -> list[Value]:
    if _LONG_KEY.search(text):
        raise Unreadable(TOO_DEEP)
    try:
        data = tomllib.loads(text)
        return [_value(data, (), _places(text), (1, 1))]
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except ValueError as error:
        where = re.search(r"at line \d+", str(error))
        raise Unreadable(f"it is not valid TOML {where[0] if where else ''}".strip()) from None


def _value(data: object, key: Key, places: dict[Key, Lines], around: Lines) -> Value:
    if len(key) > MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    lines = places.get(key, around)
    if isinstance(data, dict):
        return Value({k: _value(v, (*key, k), places, lines) for k, v in data.items()}, *lines)
    if isinstance(data, list):
        return Value([_value(item, (*key, ""), places, lines) for item in data], *lines)
    return Value(f'"{data}' if isinstance(data, str) else str(data).lower(), *lines)


def _places(text: str) -> dict[Key, Lines]:
    """From the first statement that adds to a key to the last."""
    places: dict[Key, Lines] = {}
    table: Key = ()
    for tokens, first, last in _statements(text):
        if tokens[0] == "[":
            key = table = tuple(_name(token) for token in tokens if token not in ("[", "]"))
        else:
            key = (*table, *map(_name, tokens[: tokens.index("=")]))
        for length in range(1, min(len(key), MAX_DEPTH) + 1):
            places[key[:length]] = (places.get(key[:length], (first, last))[0], last)
    return places


def _statements(text: str) -> Iterator[tuple[list[str], int, int]]:
    tokens: list[str] = []
    line = first = 1
    depth = 0
    for token in _TOKEN.findall(f"{text}\n"):
        if token == "\n" and not depth:
            if tokens:
                yield tokens, first, line
            tokens, first = [], line + 1
        elif token[0] not in "#\n":
            tokens.append(token)
            depth += (token in ("[", "{")) - (token in ("]", "}"))
        line += token.count("\n")


def _name(token: str) -> str:
    return next(iter(tomllib.loads(f"{token} = 0"))) if token[0] in "\"'" else token
