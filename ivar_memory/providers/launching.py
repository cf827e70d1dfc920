"""Plan the launch of any client, and ask whether it still has a conversation."""

import re
from collections.abc import Mapping

from ivar_memory.base.errors import BadInput
from ivar_memory.providers import LAUNCHABLE, PROVIDERS, provider_module
from ivar_memory.providers.interface import LaunchModule, LaunchRequest, Plan, client_named


def plan_for(provider: str, request: LaunchRequest, environ: Mapping[str, str]) -> Plan:
    """Return how to start the client. An empty request starts it with no additions."""
    return _launch_module(provider).plan(request, environ)


def has_conversation(
    provider: str, session: str, environ: Mapping[str, str], root: str
) -> bool | None:
    """Return whether the client's own files hold the conversation, or None if unknown."""
    client = _launch_module(provider)
    if not re.fullmatch(r"[\w.-]+", session):  # The id becomes part of a file pattern.
        return False
    if not hasattr(client, "has_conversation"):
        return None
    return client.has_conversation(session, environ, root)


def _launch_module(provider: str) -> LaunchModule:
    if provider in LAUNCHABLE:
        module: LaunchModule = provider_module(provider, "launch")
        return module
    hint = f"Choose one of: {', '.join(LAUNCHABLE)}."
    if provider in PROVIDERS:
        reason = client_named(provider).why_not_launchable
        raise BadInput("launch.unsupported", f"{provider} cannot be launched: {reason}", hint)
    raise BadInput("provider.unknown", f"there is no provider named {provider!r}", hint)
