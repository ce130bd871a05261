"""Answers the plugin's port, and gives its one place to the first live plugin that may have it."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import trio
from attrs import frozen
from trio_websocket import WebSocketRequest, wrap_server_stream

from trio_bridge.bugs import log_bug
from trio_bridge.link import admission, diagnosis
from trio_bridge.link.connection import Connection
from trio_bridge.link.frames import MAX_FRAME
from trio_bridge.link.heartbeat import Challenge
from trio_bridge.link.protocol import Refusal
from trio_bridge.link.window import Window

logger = logging.getLogger(__name__)

HANDSHAKE_TIMEOUT = 5.0
# How long a second plugin is refused before the upgrade, after it has been told why.
RIVAL_QUIET_TIME = 60.0
_RECEIVE_BYTES = 64 * 1024
_POLICY_VIOLATION = 1008  # RFC 6455, section 7.4.1


@frozen
class _Incumbent:
    connection: Connection
    challenge: Challenge


class Acceptor:
    def __init__(self, window: Window, on_plugin: Callable[[Connection | None], None]) -> None:
        self.refusals = admission.Refusals()
        self.rivalry: str | None = None  # The other kind of plugin has dialled since this one did.
        self._arrivals, self.connections = trio.open_memory_channel[Connection](1)
        self._window = window
        self._on_plugin = on_plugin
        self._incumbent: _Incumbent | None = None
        self._door = trio.Lock()
        self._rival_told_at = -math.inf
        # Given how to wake the plugin, it says why none is attached.
        self._absence: Callable[[str], str] = partial(diagnosis.never_seen, window.settings.port)
        self._wake = diagnosis.WAKE

    def problem(self, wake: str | None) -> str | None:
        """The likeliest reason why no plugin is attached. `wake` replaces the usual advice."""
        if self._incumbent is None:
            return self._absence(wake or self._wake)
        return None if self._incumbent.connection.identified.is_set() else diagnosis.UNIDENTIFIED

    async def serve(self, stream: trio.abc.Stream) -> None:
        """Serve one socket to its end. Cancelling ends its connection and all pending on it."""
        try:
            # trio-websocket's own reader runs in this nursery, and bad input can make it raise.
            async with trio.open_nursery() as nursery:
                if admitted := await self._handshake(nursery, stream):
                    nursery.start_soon(admitted.challenge.run)
                    await _run(admitted.connection)
                nursery.cancel_scope.cancel()
        except* Exception as failure:  # noqa: BLE001 - one socket must never end the bridge
            # Only the kinds: a message could quote the request, and so the paired URL.
            kinds = ", ".join(type(error).__name__ for error in failure.exceptions)
            logger.info("Dropped a connection to the plugin's port after %s", kinds)

    def enforce_pairing(self) -> None:
        """Drop a plugin that came in before the user paired."""
        if self._incumbent is not None:
            connection = self._incumbent.connection
            if admission.check_pairing(connection.socket.path or "", self._window.host):
                connection.end(diagnosis.UNPAIRED)

    async def _handshake(self, nursery: trio.Nursery, stream: trio.abc.Stream) -> _Incumbent | None:
        with trio.move_on_after(HANDSHAKE_TIMEOUT):
            request = await wrap_server_stream(
                nursery, stream, max_message_size=MAX_FRAME, receive_buffer_size=_RECEIVE_BYTES
            )
            self.enforce_pairing()
            refusal = admission.check_origin(request.headers, self._window.settings.extra_origins)
            if refusal := refusal or admission.check_pairing(request.path, self._window.host):
                await self._forbid(request, refusal)
                return None
            while self._incumbent is None or not await self._incumbent.challenge.survived():
                async with self._door:
                    if self._incumbent is None:  # Another newcomer may have been quicker.
                        return await self._admit(request)
            await self._turn_away_rival(request)
        return None

    async def _admit(self, request: WebSocketRequest) -> _Incumbent:
        connection = Connection(await request.accept(), self._window, self._changed)
        self._incumbent = _Incumbent(connection, Challenge(connection))
        self._rival_told_at = -math.inf
        with suppress(trio.WouldBlock):
            self.connections.receive_nowait()  # It ended before the heartbeat got to it.
        self._arrivals.send_nowait(connection)
        return self._incumbent

    async def _forbid(self, request: WebSocketRequest, refusal: Refusal) -> None:
        self.refusals.add(refusal)
        self._absence = partial(diagnosis.refused, f"{refusal.reason} {refusal.fix}")
        await request.reject(403, body=b"This origin or URL is not allowed.\n")

    async def _turn_away_rival(self, request: WebSocketRequest) -> None:
        """Only a close frame shows in the plugin's panel, but each upgrade resets its backoff."""
        bundled = self._incumbent is not None and self._incumbent.connection.info.bundled
        refusal = admission.second_plugin(request.path, bundled)
        self.refusals.add(refusal)
        if refusal is not admission.SECOND_WINDOW:
            self.rivalry = f"{refusal.reason} {refusal.fix}"
        if trio.current_time() - self._rival_told_at < RIVAL_QUIET_TIME:
            await request.reject(409, body=b"Only one client allowed\n")
        else:
            self._rival_told_at = trio.current_time()
            socket = await request.accept()
            await socket.aclose(_POLICY_VIOLATION, "Only one client allowed")

    def _changed(self, connection: Connection) -> None:
        if ended := connection.pending.ended:
            logger.info("%s", ended.reason)
            self._incumbent = self.rivalry = None
            self._absence = partial(diagnosis.gone, ended.reason)
            self._wake = diagnosis.WAKE_BUNDLED if connection.info.bundled else diagnosis.WAKE
            self._on_plugin(None)
        else:
            kind = "The bundled" if connection.info.bundled else "RemNote"
            logger.info("%s plugin %s connected", kind, connection.info.version)
            self._on_plugin(connection)


async def _run(connection: Connection) -> None:
    try:
        await connection.run()
    except* Exception as failure:  # noqa: BLE001 - no input makes it raise, so this one is ours
        log_bug("The plugin's connection", failure)
