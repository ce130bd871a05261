"""A synthetic Kagi on loopback, which can also stall, break off and talk nonsense."""

from contextlib import asynccontextmanager, suppress
from urllib.parse import parse_qsl, urlsplit

import trio

from tests.kagi.synthetic import page, result


class Exchange:
    """One request, and the means to answer it."""

    def __init__(self, stream, received):
        head, _, self.body = received.partition(b"\r\n\r\n")
        request_line, *lines = head.decode().strip().split("\r\n")
        self.stream = stream
        self.method, self.target, _ = request_line.split()
        self.path = urlsplit(self.target).path
        self.parameters = dict(parse_qsl(urlsplit(self.target).query))
        self.headers = {k.lower(): v for k, v in (line.split(": ", 1) for line in lines)}
        self.hung_up = trio.Event()

    async def start(self, status=200, reason="Synthetic", **headers):
        lines = [f"HTTP/1.1 {status} {reason}", "Connection: close"]
        lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
        await self.stream.send_all("\r\n".join([*lines, "", ""]).encode())

    async def reply(self, body=b"", status=200, **headers):
        body = body.encode() if isinstance(body, str) else body
        await self.start(status, **{"content_length": len(body), **headers})
        await self.stream.send_all(body)

    async def stall(self):
        with suppress(trio.BrokenResourceError):
            await self.stream.receive_some()
        self.hung_up.set()


def replying(*args, **kwargs):
    return lambda exchange: exchange.reply(*args, **kwargs)


async def echo(exchange):
    await exchange.reply(page(result(f"About {exchange.parameters['q']}")))


class StandIn:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.answer = echo
        self.requests = []
        self._arrived = trio.Event()

    async def wait_for_requests(self, count):
        while len(self.requests) < count:
            await self._arrived.wait()

    async def serve(self, stream):
        with suppress(trio.BrokenResourceError):
            head = b""
            async for data in stream:
                head += data
                if b"\r\n\r\n" not in head:
                    continue
                exchange = Exchange(stream, head)
                if len(exchange.body) == int(exchange.headers.get("content-length", 0)):
                    self.requests.append(exchange)
                    self._arrived.set()
                    self._arrived = trio.Event()
                    return await self.answer(exchange)


@asynccontextmanager
async def open_stand_in():
    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    stand_in = StandIn(listener.socket.getsockname()[1])
    async with trio.open_nursery() as nursery:
        await nursery.start(trio.serve_listeners, stand_in.serve, [listener])
        yield stand_in
        nursery.cancel_scope.cancel()
