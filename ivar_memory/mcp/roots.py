"""Asking the client which folders it works in, in old and new versions of the protocol."""

import asyncio
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

_KEY = "roots"
_TIMEOUT_SECONDS = 2.0


class Roots:
    """Asks for the roots on each call, since not every client says when they change."""

    def __init__(self) -> None:
        self._last: list[str] | None = None
        self._never_answers = False

    async def of_client(
        self, ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> list[str] | types.InputRequiredResult:
        """Return the folders, or the reply that makes the client repeat its call with them."""
        offers = ctx.session.client_capabilities
        if not offers or offers.roots is None or self._never_answers:
            return []
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            if params.request_state is None and params.input_responses is None:
                question = types.ListRootsRequest()
                return types.InputRequiredResult(
                    input_requests={_KEY: question}, request_state=_KEY
                )
            given = (params.input_responses or {}).get(_KEY)
            return _folders(given.roots) if isinstance(given, types.ListRootsResult) else []
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                listed = await ctx.session.send_request(
                    types.ListRootsRequest(), types.ListRootsResult
                )
            self._last = _folders(listed.roots)
        except TimeoutError:
            self._never_answers = self._last is None  # Or every call would wait as long.
        except (MCPError, ValidationError):
            pass
        return self._last or []


def _folders(roots: Iterable[types.Root]) -> list[str]:
    # VS Code and its forks escape the colon of a drive, which `url2pathname` then overlooks.
    addresses = (urlsplit(re.sub("(?i)%3A", ":", str(root.uri))) for root in roots)
    return [url2pathname(one.path) for one in addresses if one.netloc in ("", "localhost")]
