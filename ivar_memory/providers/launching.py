"""The way in: a plan for any client, and whether it still has a conversation."""

import importlib
import re
from collections.abc import Mapping
from typing import Protocol, cast

from ivar_memory.base.errors import BadInput
from ivar_memory.providers import PROVIDERS
from ivar_memory.providers.launch_plan import Plan, Wish

LAUNCHABLE = ("claude-code", "codex", "cursor", "gemini", "omp", "opencode")
_REASONS = {
    "deepseek": "no way is known to hand DeepSeek Harness a role for one run",
    "t3": "T3 Code starts other clients itself",
}


class _Client(Protocol):
    def plan(self, wish: Wish, environ: Mapping[str, str]) -> Plan: ...

    def has_conversation(
        self, session: str, environ: Mapping[str, str], root: str
    ) -> bool | None: ...


def plan_for(provider: str, wish: Wish, environ: Mapping[str, str]) -> Plan:
    """How to start the client. Reads and writes nothing; an empty wish gives the plain client."""
    return _client(provider).plan(wish, environ)


def has_conversation(
    provider: str, session: str, environ: Mapping[str, str], root: str
) -> bool | None:
    """Whether the client's own files hold the conversation. None where that cannot be told."""
    client = _client(provider)
    if not re.fullmatch(r"[\w.-]+", session):  # The id becomes part of a file pattern.
        return False
    return client.has_conversation(session, environ, root)


def _client(provider: str) -> _Client:
    if provider in LAUNCHABLE:
        module = importlib.import_module(f"{__package__}.{PROVIDERS[provider]}.launch")
        return cast(_Client, module)
    hint = f"Choose one of: {', '.join(LAUNCHABLE)}."
    if reason := _REASONS.get(provider):
        raise BadInput("launch.unsupported", f"{provider} cannot be launched: {reason}", hint)
    raise BadInput("provider.unknown", f"there is no provider named {provider!r}", hint)
