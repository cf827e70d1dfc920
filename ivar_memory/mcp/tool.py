"""Turning a plain function into a tool: its signature is the schema, its docstring the text."""

import contextlib
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any, Literal

from mcp import types
from pydantic import ConfigDict, ValidationError, create_model

from ivar_memory.base.errors import BadInput

MAX_ARGUMENTS = 600_000  # Characters: a patch can hold two pages of the largest size.

Effect = Literal["reads", "adds", "changes"]

_HINTS: dict[Effect, dict[str, bool]] = {
    "reads": {"read_only_hint": True},
    "adds": {"read_only_hint": False, "destructive_hint": False},
    "changes": {"read_only_hint": False, "destructive_hint": True},
}
# Every word of a schema is paid for in every agent session.
_KEPT = ("type", "enum", "description", "required")
_EMPTY_CLEARS = ("new", "value", "expires_at")
_GEMINIS_OWN = "wait_for_previous"  # Gemini CLI adds it to every schema, and passes it on.


class Tool:
    """The function takes a `Call`, then the tool's arguments. Every tool accepts `session`.

    The text of an answer is its JSON, unless `render` words it.
    """

    def __init__(
        self,
        function: Callable[..., object],
        effect: Effect,
        render: Callable[[Any], str] | None = None,
        *,
        open_world: bool = False,
    ) -> None:
        self.render = render
        self.name = function.__name__
        self.function = function
        _, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        fields["session"] = (str | None, None)
        settings = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        self._arguments = create_model(self.name, __config__=settings, **fields)
        whole = self._arguments.model_json_schema()
        self._schema = _lean(whole, whole.get("$defs", {}))
        self.listing = types.Tool(
            name=self.name,
            description=" ".join((function.__doc__ or "").split()),
            input_schema=self._schema,
            annotations=types.ToolAnnotations.model_validate(
                _HINTS[effect] | {"open_world_hint": open_world}
            ),
        )

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments, `session` among them."""
        if len(json.dumps(given, ensure_ascii=False)) > MAX_ARGUMENTS:
            cause = f"the arguments are longer than {MAX_ARGUMENTS:,} characters"
            raise BadInput("usage.invalid", cause, "Send less in one call.")
        known = self._schema["properties"]
        values = {
            name: _listed(value) if known.get(name, {}).get("type") == "array" else value
            for name, value in given.items()
            if not self._is_filler(name, value)
        }
        try:
            return dict(self._arguments.model_validate(values))
        except ValidationError as error:
            # Pydantic's own text repeats the values, which may be long or secret.
            faults = [
                f"`{'.'.join(map(str, fault['loc']))[:60]}`: {fault['msg'].lower()}"
                for fault in error.errors()[:5]
            ]
            hint = f"{self.name} takes {', '.join(known)}."
            raise BadInput("usage.invalid", "; ".join(faults), hint) from None

    def _is_filler(self, name: str, value: object) -> bool:
        """Some models give every argument, with null or "" for those that they do not mean."""
        if value == "":
            return name not in (*self._schema.get("required", ()), *_EMPTY_CLEARS)
        return value is None or name == _GEMINIS_OWN


def _listed(value: object) -> object:
    """Models often give one item for a list, or the list as JSON text."""
    if isinstance(value, str) and value.startswith("["):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value if isinstance(value, list) else [value]


def _lean(schema: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    """Without titles, defaults, references or nulls, which some model providers also refuse."""
    if "anyOf" in schema:
        schema = schema | schema["anyOf"][0]
    if "$ref" in schema:
        schema = shared[schema["$ref"].rpartition("/")[2]]
    lean = {key: schema[key] for key in _KEPT if key in schema}
    if "items" in schema:
        lean["items"] = _lean(schema["items"], shared)
    if "properties" in schema:
        lean["properties"] = {
            name: _lean(inner, shared) for name, inner in schema["properties"].items()
        }
    return lean
