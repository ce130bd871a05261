"""The ASGI application: the guard first, then four routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import trio
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.types import ASGIApp, Receive, Scope, Send

from trio_bridge.server.http.exchange import MAX_BODY_BYTES, Exchanges, send_json
from trio_bridge.server.http.guard import Guard, Refusal, values
from trio_bridge.server.http.sessions import Sessions

ROUTES = {
    "/mcp": ("POST", "GET", "DELETE"),
    "/sse": ("GET",),
    "/message": ("POST",),
    "/healthz": ("GET", "HEAD"),
}


@asynccontextmanager
async def open_app(server: Server[Any], guard: Guard) -> AsyncIterator[ASGIApp]:
    """Leaving or cancelling the block ends the sessions of /mcp, and cancels their calls."""
    sessionless = StreamableHTTPSessionManager(
        server, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with sessionless.run(), trio.open_nursery() as nursery:
        yield _App(guard, Sessions(server, nursery), sessionless.handle_request)
        nursery.cancel_scope.cancel()


class _App:
    def __init__(self, guard: Guard, sessions: Sessions, modern: ASGIApp) -> None:
        self._guard = guard
        self._sessions = sessions
        self._modern = modern
        self._exchanges = Exchanges()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":  # Perhaps a plugin that was given the wrong port.
            await send({"type": "websocket.close"})
            return
        with self._exchanges.open(scope, receive, send) as exchange:
            try:
                await exchange.run(self._admit(scope))
                return
            except Refusal as error:
                refusal = error.with_traceback(None)
            await exchange.refuse(refusal)

    def _admit(self, scope: Scope) -> ASGIApp:
        path = scope["path"].removesuffix("/")
        self._guard.check_sender(scope["headers"], dialled=scope["server"][0])
        # A supervisor's probe needs no token, and learns only that the process is alive.
        if path != "/healthz":
            self._guard.check_token(scope["headers"])
        if path not in ROUTES:
            raise Refusal(HTTPStatus.NOT_FOUND, "MCP is at /mcp, and at /sse for older clients.")
        if scope["method"] not in ROUTES[path]:
            allowed = ", ".join(ROUTES[path])
            reason = f"{path} takes {allowed}."
            raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, reason, {"Allow": allowed})
        match path:
            case "/mcp":
                return self._modern if _is_modern(scope) else self._sessions.streamable
            case "/sse":
                return self._sessions.sse
            case "/message":
                return self._sessions.message
        return _health


def _is_modern(scope: Scope) -> bool:
    # An unknown version counts as modern, since that era has an error that lists the known ones.
    versions = values(scope["headers"], b"mcp-protocol-version")
    return bool(versions) and versions[0] not in HANDSHAKE_PROTOCOL_VERSIONS


async def _health(scope: Scope, receive: Receive, send: Send) -> None:
    await send_json(send, HTTPStatus.OK, {"status": "ok"}, {"Cache-Control": "no-store"})
