"""Two ways to make an HTTP request: over a socket, or straight into the ASGI app in memory.

`async with wire.open(method, path, headers, body) as response:` gives `.status`, `.headers` and
the async iterable `.chunks`. Leaving the block early drops the request.
"""

from contextlib import asynccontextmanager

import httpx2
import trio
from attrs import frozen


@frozen
class Response:
    status: int
    headers: dict
    chunks: object

    async def read(self):
        return b"".join([chunk async for chunk in self.chunks])


async def fetch(wire, method, path, headers=(), body=b""):
    """A whole exchange: `(status, headers, body)`."""
    async with wire.open(method, path, dict(headers), body) as response:
        return response.status, response.headers, await response.read()


class SocketWire:
    def __init__(self, port):
        self._url = f"http://127.0.0.1:{port}"

    @asynccontextmanager
    async def open(self, method, path, headers, body=b""):
        # There is no TLS here, and loading the certificates would take longer than the request.
        async with httpx2.AsyncClient(trust_env=False, timeout=None, verify=False) as client:
            url = self._url + path
            async with client.stream(method, url, headers=headers, content=body) as response:
                yield Response(response.status_code, dict(response.headers), response.aiter_raw())


class MemoryWire:
    """Each request runs in `nursery`, as it would in its connection's. It suits a virtual clock."""

    def __init__(self, app, nursery):
        self._app = app
        self._nursery = nursery

    @asynccontextmanager
    async def open(self, method, path, headers, body=b""):
        """`body` may be a list of pieces, in which `None` is a client that sends no more."""
        path, _, query = path.partition("?")
        headers = {"host": "127.0.0.1:3001"} | {k.lower(): v for k, v in headers.items()}
        scope = {
            "type": "http",
            "method": method,
            "path": path,
            "query_string": query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
            "server": ("127.0.0.1", 3001),
        }
        request = _Request(body if isinstance(body, list) else [body])
        self._nursery.start_soon(request.run, self._app, scope)
        with request:
            start = await request.sent.receive()
            headers = {name.decode(): value.decode() for name, value in start["headers"]}
            yield Response(start["status"], headers, request)


class _Request:
    def __init__(self, pieces):
        self._pieces = list(pieces)
        self._gone = trio.Event()
        self._to_client, self.sent = trio.open_memory_channel(0)

    def __enter__(self):
        pass

    def __exit__(self, *exception):
        self._gone.set()
        self.sent.close()

    def __aiter__(self):
        return self

    async def __anext__(self):
        return (await anext(self.sent)).get("body", b"")

    async def run(self, app, scope):
        with self._to_client:
            await app(scope, self._receive, self._send)

    async def _receive(self):
        await trio.lowlevel.checkpoint()
        if self._pieces and self._pieces[0] is not None:
            body = self._pieces.pop(0)
            return {"type": "http.request", "body": body, "more_body": bool(self._pieces)}
        await self._gone.wait()
        return {"type": "http.disconnect"}

    async def _send(self, message):
        try:
            await self._to_client.send(message)
        except trio.BrokenResourceError:
            self._gone.set()  # As hypercorn does, say nothing but report the disconnect.
