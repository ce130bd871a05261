"""Loads `trio-bridge serve` on loopback: `python -m benchmarks.http_load`. Linux and macOS.

First it opens and closes sessions, and watches the server's memory. Then it holds many sessions
open, all calling at once. An error, a crossed reply, a lost or doubled write, or growth ends the
run with a non-zero exit code. The plugin's deadline is 60 s, so that a busy machine fails nothing.
"""

import itertools
import math
import statistics
import tempfile
import time
from contextlib import asynccontextmanager

import click
import h11
import trio

from tests.transports.clients import SseClient, StreamableClient
from tests.transports.servers import Servers
from tests.transports.wires import Response
from trio_bridge.server.http.connections import KEEP_ALIVE_SECONDS
from trio_bridge.server.http.listening import allow_many_sockets
from trio_bridge.testing import SimulatedPlugin

KINDS = (
    (StreamableClient, "legacy"),
    (SseClient, "legacy"),
    (StreamableClient, "legacy"),
    (SseClient, "modern"),
)
NOTES = 1_000
WRITE_EVERY = 50
WARM_UP_SESSIONS = 2000  # Memory climbs by 2 MB over about so many, and then levels off.
OPEN_AT_ONCE = 10
# Over 2,000 sessions this is 1 kB each, far less than a session that stayed would hold.
MAX_GROWTH_MB = 2


class KeepAliveWire:
    """The tests' kind of wire, but light enough that the server is what gets measured."""

    def __init__(self, port):
        self._port = port
        self._spare = []

    @asynccontextmanager
    async def open(self, method, path, headers, body=b""):
        # Like any client's pool, drop a connection well before the server would.
        while self._spare and self._spare[0][0] < trio.current_time() - KEEP_ALIVE_SECONDS / 4:
            await self._spare.pop(0)[1].aclose()
        if self._spare:
            _, stream, http = self._spare.pop()
        else:
            stream = await trio.open_tcp_stream("127.0.0.1", self._port)
            http = h11.Connection(h11.CLIENT)
        try:
            fields = [("host", "127.0.0.1"), ("content-length", str(len(body))), *headers.items()]
            request = h11.Request(method=method, target=path, headers=fields)
            events = (request, h11.Data(body), h11.EndOfMessage())
            await stream.send_all(b"".join(map(http.send, events)))
            reply = _Reply(stream, http)
            start = await reply.next_event()
            answered = {name.decode(): value.decode() for name, value in start.headers}
            yield Response(start.status_code, answered, reply)
        finally:
            if http.our_state is http.their_state is h11.DONE:
                http.start_next_cycle()
                self._spare.append((trio.current_time(), stream, http))
            else:
                stream.socket.close()


class _Reply:
    def __init__(self, stream, http):
        self._stream = stream
        self._http = http

    async def next_event(self):
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self._stream.receive_some())
        return event

    def __aiter__(self):
        return self

    async def __anext__(self):
        event = await self.next_event()
        if not isinstance(event, h11.Data):
            raise StopAsyncIteration
        return event.data


def check(holds, what):
    if not holds:
        raise SystemExit(f"Wrong: {what}")


async def megabytes(servers):
    command = ["ps", "-o", "rss=", "-p", str(servers.serve.pid)]
    return int((await trio.run_process(command, capture_stdout=True)).stdout) / 1024


async def read_note(client, number):
    result = await client.call("remnote_read_note", remId=f"note{number % NOTES}")
    title = result.get("structuredContent", {}).get("title")
    check(title == f"Note {number % NOTES}", f"call {number} got {result}")


async def write_note(client, number):
    result = await client.call("remnote_create_note", title=f"Written {number}")
    titles = result.get("structuredContent", {}).get("titles")
    check(titles == [f"Written {number}"], f"call {number} got {result}")


async def open_and_close(wire, count):
    """Each session calls a tool and leaves a subscription behind for the server to clear up."""
    numbers = iter(range(count))

    async def visit():
        for number in numbers:
            kind, era = KINDS[number % len(KINDS)]
            async with trio.open_nursery() as streams:
                client = await kind(era, streams, wire).start()
                uri = f"remnote://note/note{number % NOTES}"
                if client.modern:
                    wanted = {"notifications": {"resourceSubscriptions": [uri]}}
                    await client.begin("subscriptions/listen", wanted)
                    await client.notified("notifications/subscriptions/acknowledged")
                else:
                    await client.result("resources/subscribe", {"uri": uri})
                await read_note(client, number)
                await client.close()
                streams.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        for _ in range(OPEN_AT_ONCE):
            nursery.start_soon(visit)


async def measure_memory(servers, count):
    wire = KeepAliveWire(servers.http_port)
    await open_and_close(wire, WARM_UP_SESSIONS)
    sizes = [await megabytes(servers)]
    for _ in range(4):
        await open_and_close(wire, math.ceil(count / 4))
        sizes.append(await megabytes(servers))
    shown = ", ".join(f"{size:.1f}" for size in sizes)
    click.echo(f"{count:,} sessions opened and closed. MB before and after each quarter: {shown}")
    check(sizes[-1] - sizes[0] < MAX_GROWTH_MB, "memory grew")


async def measure_calls(servers, plugin, sessions, calls):
    """A quarter as many modern clients of /mcp call too, although they hold no session."""
    kinds = [*itertools.islice(itertools.cycle(KINDS), sessions)]
    kinds += [(StreamableClient, "modern")] * (sessions // 4)
    wire, numbers, times = KeepAliveWire(servers.http_port), iter(range(calls)), []

    async def keep_calling(client):
        for number in numbers:
            began = time.perf_counter()
            await (read_note if number % WRITE_EVERY else write_note)(client, number)
            times.append(time.perf_counter() - began)

    async with trio.open_nursery() as streams:
        clients = [await kind(era, streams, wire).start() for kind, era in kinds]
        started = time.perf_counter()
        async with trio.open_nursery() as nursery:
            for client in clients:
                nursery.start_soon(keep_calling, client)
        seconds, size = time.perf_counter() - started, await megabytes(servers)
        streams.cancel_scope.cancel()
    check(not any(client.unanswered for client in clients), "a call was not answered")
    check(
        sum(len(each.replies) - 1 for each in clients) == calls, "a reply reached a second client"
    )
    for number in range(0, calls, WRITE_EVERY):
        check(
            len(plugin.notes.titled(f"Written {number}")) == 1, f"write {number} did not land once"
        )
    click.echo(
        f"{sessions} sessions and {sessions // 4} clients without one made {len(times):,} calls, "
        f"with no error or crossed reply: {len(times) / seconds:.0f} a second, median "
        f"{statistics.median(times) * 1000:.0f} ms, slowest {max(times):.1f} s, {size:.0f} MB."
    )


async def run(servers, sessions, calls, visits):
    plugin = SimulatedPlugin()
    for number in range(NOTES):
        plugin.notes.add(f"Note {number}", id=f"note{number}")
    async with trio.open_nursery() as nursery:
        await nursery.start(plugin.run, servers.plugin_url)
        await plugin.wait_connected()
        # In this order, or memory left over from the load could hide a leak.
        if visits:
            await measure_memory(servers, visits)
        if calls:
            await measure_calls(servers, plugin, sessions, calls)
        nursery.cancel_scope.cancel()


@click.command(help=__doc__)
@click.option("--sessions", type=click.IntRange(1, 1_000), default=200, show_default=True)
@click.option("--calls", type=click.IntRange(0), default=20_000, show_default=True)
@click.option("--visits", type=click.IntRange(0), default=2_000, show_default=True)
def main(sessions, calls, visits):
    allow_many_sockets()
    with tempfile.TemporaryDirectory() as home, Servers(home) as servers:
        trio.run(run, servers, sessions, calls, visits)


if __name__ == "__main__":
    main()
