"""One MCP session over a byte stream, which is normally the process's stdin and stdout.

The SDK's own stdio transport reads in a thread that cannot be cancelled, takes lines of any
length, and dies of a lone surrogate. This one has a reader and a writer task instead.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
import trio
from mcp.server.lowlevel import Server
from mcp.shared.message import ServerMessageMetadata, SessionMessage

from trio_bridge.server.lines import LineReader, Rejected, encode

logger = logging.getLogger(__name__)

# Well above the link's limit on pending requests. It bounds what a client that asks without ever
# reading can make us hold.
MAX_OPEN_REQUESTS = 4_000

_ANSWERS = (types.JSONRPCResponse, types.JSONRPCError)
_BATCH = 64
# Room for every open request's answer, and for as many refusals and notifications.
_MAX_UNSENT = 2 * MAX_OPEN_REQUESTS
# When input ends, calls get this long to finish, so that `echo REQUEST | trio-bridge` is answered.
_FINISH_SECONDS = 0.1
# When the session ends, the client gets this long to take our last answers.
_FLUSH_SECONDS = 0.1

_Outgoing = SessionMessage | Rejected


async def serve_stream(
    stream: trio.abc.Stream, server: Server[Any], hang_up: Callable[[], None]
) -> None:
    """Serve until cancelled, and call `hang_up` once the client has gone.

    Cancelling cancels every call in flight, answers each with "Connection closed" if the client
    is still reading, and closes the stream.
    """
    session = _Session(stream, hang_up)
    async with stream, trio.open_nursery() as nursery:
        nursery.start_soon(session.read)
        nursery.start_soon(session.write)
        await server.run(session.inbox, session.outbox, server.create_initialization_options())


class _Outbox(trio.abc.SendChannel[SessionMessage]):
    """A trio channel, which is quicker than anyio's, failing in the way that the SDK expects."""

    def __init__(self, channel: trio.MemorySendChannel[_Outgoing]) -> None:
        self._channel = channel

    async def send(self, value: SessionMessage) -> None:
        """Cancelling leaves the message unsent."""
        try:
            await self._channel.send(value)
        except (trio.BrokenResourceError, trio.ClosedResourceError) as error:
            raise anyio.BrokenResourceError from error

    async def aclose(self) -> None:
        """Closes even if cancelled."""
        await self._channel.aclose()


class _Session:
    def __init__(self, stream: trio.abc.Stream, hang_up: Callable[[], None]) -> None:
        self._stream = stream
        self._hang_up = hang_up
        self._received, self.inbox = trio.open_memory_channel[SessionMessage](_BATCH)
        self._to_send, self._unsent = trio.open_memory_channel[_Outgoing](_MAX_UNSENT)
        self.outbox = _Outbox(self._to_send)
        # Shielded, because a cancelled call's last act is to answer. `read` sets the bound.
        self._writing = trio.CancelScope(shield=True)
        self._open_requests = 0
        self._settled = trio.Event()
        self._metadata = ServerMessageMetadata(on_request_unanswered=self._on_cancelled)

    async def read(self) -> None:
        """Pass on the client's messages. However it ends, the writer has one last moment."""
        lines = LineReader()
        try:
            with self._received:
                with suppress(trio.BrokenResourceError):
                    async for data in self._stream:
                        await self._deliver(lines.feed(data))
                    await self._deliver(lines.feed(b"\n"))  # The last line may lack its newline.
                with trio.move_on_after(_FINISH_SECONDS):
                    while self._open_requests:
                        self._settled = trio.Event()
                        await self._settled.wait()
                self._hang_up()
        finally:
            self._writing.deadline = trio.current_time() + _FLUSH_SECONDS

    async def write(self) -> None:
        """The stream's one writer. Cancelling takes effect `_FLUSH_SECONDS` after `read` ends."""
        # Closing `_unsent` frees every call that is waiting for a client who has stopped reading.
        with self._unsent, self._writing:
            try:
                async for first in self._unsent:
                    await self._stream.send_all(self._encode_waiting(first))
            except trio.BrokenResourceError:
                self._hang_up()

    def _encode_waiting(self, first: _Outgoing) -> bytes:
        """Messages that are queued together go out in one write."""
        waiting = min(self._unsent.statistics().current_buffer_used, _BATCH)
        batch = [first, *(self._unsent.receive_nowait() for _ in range(waiting))]
        for item in batch:
            if isinstance(item, Rejected) or type(item.message) in _ANSWERS:
                self._settle()
        return b"".join(
            item.answer() if isinstance(item, Rejected) else encode(item.message) for item in batch
        )

    async def _deliver(self, messages: list[types.JSONRPCMessage | Rejected]) -> None:
        for message in messages:
            if isinstance(message, Rejected):
                await self._reject(message)
            elif not isinstance(message, types.JSONRPCRequest):
                await self._received.send(SessionMessage(message, self._metadata))
            elif self._open_requests < MAX_OPEN_REQUESTS:
                self._open_requests += 1
                await self._received.send(SessionMessage(message, self._metadata))
            else:
                reason = f"{MAX_OPEN_REQUESTS:,} requests are open. Wait for their answers."
                await self._reject(Rejected(types.INVALID_REQUEST, reason, message.id))

    async def _reject(self, line: Rejected) -> None:
        logger.warning("Turned down a line from the client. %s", line.reason)
        if line.request_id is not None or line.batch_ids:
            # Never wait for the client here: we would not notice the end of its input.
            with suppress(trio.WouldBlock, trio.BrokenResourceError, trio.ClosedResourceError):
                self._to_send.send_nowait(line)
                self._open_requests += 1
        await trio.lowlevel.checkpoint()

    async def _on_cancelled(self) -> None:
        self._settle()

    def _settle(self) -> None:
        self._open_requests -= 1
        self._settled.set()
