"""Editing a JSON file that people keep by hand, leaving all else in it as it is.

Comments and trailing commas are kept too. A path holds keys of objects and places in lists.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ivar_memory.base.json_tokens import strict, tokens, without_comments

Path = Sequence[str | int]

_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A value from `start` to `end`. Its key, if it has one, begins at `first`."""

    first: int
    start: int
    end: int
    value: Any


def set_value(text: str, keys: Path, value: object) -> str:
    """`text`, a valid JSON object, with `value` at `keys`. Missing objects on the way are made."""
    holder, rest = _follow(text, keys)
    if rest and isinstance(holder.value, dict):
        return _append(text, holder, _nested(rest[1:], value), f"{json.dumps(rest[0])}: ")
    written = _written(text, _nested(rest, value), _margin(text, holder.start))
    return text[: holder.start] + written + text[holder.end :]


def append_value(text: str, keys: Path, value: object) -> str:
    """`text` with `value` at the end of the list at `keys`, which is made if it is missing."""
    holder, rest = _follow(text, keys)
    if rest or not isinstance(holder.value, list):
        return set_value(text, keys, [value])
    return _append(text, holder, value, "")


def remove_value(text: str, keys: Path) -> str:
    """`text` without the value at `keys`, nor the objects and lists that held nothing else."""
    holder, _ = _follow(text, keys[:-1])
    items = _items(text, holder)
    item = items[keys[-1]]
    plain = without_comments(text)
    around = text[holder.start + 1 : item.first] + text[item.end : holder.end - 1]
    if around.strip() in ("", ","):
        if len(keys) > 1:
            return remove_value(text, keys[:-1])
        return text[: holder.start + 1] + text[holder.end - 1 :]

    start, end = len(text[: item.first].rstrip()), item.end
    after = len(plain) - len(plain[end:].lstrip())
    before = len(plain[: item.first].rstrip()) - 1
    comma = after if plain[after] == "," else before if plain[before] == "," else None
    if comma is not None:
        text = text[:comma] + "\0" + text[comma + 1 :]
    ends_line = text[end:].lstrip("\0 \t").startswith(("\r", "\n"))
    if not ends_line and without_comments(text[:start] + "x").endswith(" "):
        start = item.first  # The line break ends a comment, which would swallow what follows.
    return (text[:start] + text[end:]).replace("\0", "")


def _follow(text: str, keys: Path) -> tuple[_Item, Path]:
    """The deepest value on the way to `keys`, and the keys that are left."""
    holder = _item(text, strict(text), 0)
    while keys and keys[0] in (items := _items(text, holder)):
        holder, keys = items[keys[0]], keys[1:]
    return holder, keys


def _append(text: str, holder: _Item, value: object, key: str) -> str:
    items = sorted(_items(text, holder).values())  # By place, even where a key comes twice.
    at = len(text[: holder.end - 1].rstrip())
    end = last = at
    comma = after = ""
    if items:
        last = items[-1].end
        on_lines = "\n" in text[holder.start : items[0].first] or "//" in text[last:at]
        before = _newline(text) + _margin(text, items[0].first) if on_lines else " "
        has_comma = "," in without_comments(text[last:at])
        comma, after = ("", ",") if has_comma else (",", "")
    elif _unit(text) or at > holder.start + 1:
        end, after = holder.end - 1, _newline(text) + _margin(text, holder.start)
        before = after + _unit(text)
    else:
        end, before = holder.end - 1, ""
    written = _written(text, value, before.rpartition("\n")[2] if "\n" in before else None)
    return text[:last] + comma + text[last:at] + before + key + written + after + text[end:]


def _written(text: str, value: object, margin: str | None) -> str:
    if margin is None or not _unit(text):
        return json.dumps(value, ensure_ascii=False)
    lines = json.dumps(value, ensure_ascii=False, indent=_unit(text))
    return lines.replace("\n", _newline(text) + margin)


def _items(text: str, holder: _Item) -> dict[str | int, _Item]:
    """What an object holds by key, or a list by place."""
    items: dict[str | int, _Item] = {}
    plain, position = strict(text), holder.start + 1
    while isinstance(holder.value, dict | list) and _skip(text, position) < holder.end - 1:
        item, key = _item(text, plain, position), len(items)
        if isinstance(holder.value, dict):
            item, key = _item(text, plain, item.end)._replace(first=item.start), item.value
        items[key], position = item, item.end
    return items


def _item(text: str, plain: str, position: int) -> _Item:
    start = _skip(text, position)
    value, end = _DECODER.raw_decode(plain, start)
    return _Item(start, start, end, value)


def _skip(text: str, position: int) -> int:
    """Return the offset of the next token that is neither a comma nor a colon."""
    return next(start for token, start in tokens(text, position) if token not in (",", ":"))


def _nested(keys: Path, value: object) -> object:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _unit(text: str) -> str:
    """One step of the file's indentation; empty for a file that is written on one line."""
    indented = re.search(r'\n([ \t]+)["{\[]', text)
    return indented[1] if indented else "" if '"' in text else "  "


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
