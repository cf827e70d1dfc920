"""The arguments that a memory server's tools take, and the memories in their answers."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ivar_memory.context.slots.mcp_transport import bad_option

_PLACEHOLDER = re.compile(r"\{(text|id)\}")
_USUAL_NAMES = {
    "recall": ("query", "q", "text"),
    "save": ("content", "text", "memory"),
    "capture": ("content", "text", "memory"),
    "remove": ("id", "memory_id", "memoryId"),
}


def template(role: str, source: str) -> dict[str, Any]:
    try:
        parsed = json.loads(source)
    except ValueError as error:
        raise bad_option(f"`{role}_arguments` is not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise bad_option(f"`{role}_arguments` is not a JSON object")
    # A recall may ask the same thing on every turn.
    if role != "recall" and "{text}" not in source and not (role == "remove" and "{id}" in source):
        raise bad_option(f"`{role}_arguments` has no {{text}} placeholder")
    return parsed


def guessed_template(role: str, tool: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Return a template that passes the text as the tool's only text argument."""
    properties = schema.get("properties") or {}
    texts = [name for name, shape in properties.items() if _takes_text(shape)]
    names = schema.get("required") or [n for n in texts if n in _USUAL_NAMES[role]] or texts
    if len(names) == 1 and names[0] in texts:
        return {names[0]: "{text}"}
    raise bad_option(
        f"the tool `{tool}` has no single text argument; it takes: "
        + (", ".join(properties) or "nothing"),
        f"Set `{role}_arguments` to a JSON object with a {{text}} placeholder.",
    )


def _takes_text(shape: Any) -> bool:
    if not isinstance(shape, dict) or "enum" in shape:
        return False
    return "string" in shape.get("type", "") or any(map(_takes_text, shape.get("anyOf", ())))


def filled(value: Any, text: str, id: str) -> Any:
    """Return the template with its placeholders filled. Those in the filled-in text stay."""
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda match: text if match[1] == "text" else id, value)
    if isinstance(value, list):
        return [filled(item, text, id) for item in value]
    if isinstance(value, dict):
        return {name: filled(item, text, id) for name, item in value.items()}
    return value


def decoded(text: str) -> Any:
    """Return the JSON object or list that the text holds, or else the text."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text
    except (ValueError, RecursionError):
        return text


def values_of(field: str, value: Any) -> Iterator[Any]:
    """Yield every value under the key `field`, at any depth."""
    if isinstance(value, dict) and field in value:
        yield value[field]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from values_of(field, item)


def memories(value: Any) -> Iterator[str]:
    """Yield one text for each item of a list, or of an object that only wraps lists."""
    if isinstance(value, dict) and all(isinstance(item, list) for item in value.values()):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from memories(item)
    elif isinstance(value, str):
        if value.strip():
            yield value.strip()
    elif value is not None:
        yield json.dumps(value, ensure_ascii=False)
