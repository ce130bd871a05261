"""Asks a client for its roots, in either era.

A legacy client takes a request from the server. A modern one must be answered with the question,
and then makes the call again with its reply.
"""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mcp_types as types
import trio
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from trio_bridge.calls import CallError, Failure
from trio_bridge.server.notifications import Context

MAX_ROOTS_SECONDS = 3
_KEY = "roots"


class RootsNeededError(CallError):
    """Ends a modern call, which is to be answered with `question`."""

    def __init__(self) -> None:
        super().__init__(Failure.NOT_SENT, "The client must name its roots first.")


def question() -> types.InputRequiredResult:
    return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()})


async def ask(context: Context, params: types.CallToolRequestParams) -> Sequence[Path]:
    """A client that does not say has none. Cancelling leaves nothing behind."""
    capabilities = context.session.client_capabilities
    answer: object = None
    if capabilities is None or capabilities.roots is None:
        return ()
    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        with trio.move_on_after(MAX_ROOTS_SECONDS), contextlib.suppress(MCPError, ValidationError):
            request = types.ListRootsRequest()
            answer = await context.session.send_request(request, types.ListRootsResult)
    elif params.input_responses is None:
        raise RootsNeededError
    else:
        answer = params.input_responses.get(_KEY)
    if not isinstance(answer, types.ListRootsResult):
        return ()
    addresses = (urlsplit(str(root.uri)) for root in answer.roots)
    paths = (url2pathname(each.path) for each in addresses if each.netloc in ("", "localhost"))
    return [Path(path) for path in paths if "\0" not in path]
