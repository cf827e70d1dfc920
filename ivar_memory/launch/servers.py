"""A bundle's servers as a client is given them, or as a dry run shows them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ivar_memory.base.errors import BadInput
from ivar_memory.base.secrets.redact import find_secrets, redact
from ivar_memory.providers.interface import LaunchServer

if TYPE_CHECKING:
    from ivar_memory.base.secrets.redact import Known

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


def expanded(server: LaunchServer, environ: Mapping[str, str]) -> LaunchServer:
    """Return the server with each `${VARIABLE}` expanded. Raises BadInput if one is unset."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in environ:
            message = f"the server `{server.name}` needs {match[0]}, which is not set"
            raise BadInput("launch.variable_unset", message, f"Set {match[1]}, and launch again.")
        return environ[match[1]]

    return _rewritten(server, lambda _, text: _VARIABLE.sub(value, text))


def masked(server: LaunchServer, known: Known) -> LaunchServer:
    """Return the server with its variables and secrets masked."""
    return _rewritten(
        server, lambda label, text: _VARIABLE.sub(r"[REDACTED:\1]", _hidden(label, text, known))
    )


def masked_words(words: list[str], known: Known) -> list[str]:
    return [_hidden(label, word, known) for label, word in _labelled(words)]


def _hidden(label: str, text: str, known: Known) -> str:
    """Redact `text`. Some secrets are known only by the `label` before them, such as `--token`."""
    plain = redact(text, known)
    if plain == text and not _VARIABLE.search(text):
        for secret in find_secrets(label + text, known):
            if secret.end > len(label):
                return f"[REDACTED:{secret.label}]"
    return plain


def _labelled(words: list[str]) -> list[tuple[str, str]]:
    labels = [f"{word} " if word.startswith("-") else "" for word in words]
    return list(zip(["", *labels], words, strict=False))


def _rewritten(server: LaunchServer, rewrite: Callable[[str, str], str]) -> LaunchServer:
    return LaunchServer(
        server.name,
        server.command and rewrite("", server.command),
        [rewrite(label, word) for label, word in _labelled(server.args)],
        {name: rewrite(f"{name}=", text) for name, text in server.env.items()},
        server.url and rewrite("", server.url),
        {name: rewrite(f"{name}: ", text) for name, text in server.headers.items()},
    )
