"""Answers HTTP requests for the plugin's files from memory, so no path ever reaches the disk."""

from contextlib import suppress
from http import HTTPStatus
from pathlib import PurePosixPath

import h11
import trio

from trio_bridge.link.plugin_files import MEDIA_TYPES, read_plugin_files

# For one request and its answer, which is all that a connection gets.
EXCHANGE_TIMEOUT = 10.0

_METHODS = "GET, HEAD, OPTIONS"
_HEADERS = (
    # The plugin's frame has an opaque origin, and RemNote's own requests carry these two headers.
    ("Access-Control-Allow-Origin", "*"),
    ("Access-Control-Allow-Headers", "baggage, sentry-trace"),
    ("Access-Control-Allow-Methods", _METHODS),
    ("Access-Control-Allow-Private-Network", "true"),
    ("Allow", _METHODS),
    ("Cache-Control", "no-store"),  # So that a reload brings a new release.
    ("Connection", "close"),
)


class FileServer:
    def __init__(self, ws_port: int) -> None:
        self._files = read_plugin_files(ws_port)

    async def serve(self, stream: trio.abc.Stream) -> None:
        """Answer one request, or drop what is none. Cancelling may cut the answer short."""
        http = h11.Connection(h11.SERVER)
        with (
            trio.move_on_after(EXCHANGE_TIMEOUT),
            suppress(h11.RemoteProtocolError, trio.BrokenResourceError),
        ):
            while (request := http.next_event()) is h11.NEED_DATA:
                http.receive_data(bytes(await stream.receive_some()))
            if isinstance(request, h11.Request):
                await stream.send_all(self._answer(http, request))

    def _answer(self, http: h11.Connection, request: h11.Request) -> bytes:
        status, media_type, body = self._look_up(request)
        content = [("Content-Type", f"{media_type}; charset=utf-8")]
        content += [("Content-Length", str(len(body)))]
        head = h11.Response(status_code=status, reason=status.phrase, headers=[*_HEADERS, *content])
        return http.send(head) + (b"" if request.method == b"HEAD" else body)

    def _look_up(self, request: h11.Request) -> tuple[HTTPStatus, str, bytes]:
        name = request.target.decode("latin-1").partition("?")[0].lstrip("/") or "index.html"
        if request.method == b"OPTIONS":
            return HTTPStatus.OK, "text/plain", b""
        if request.method not in (b"GET", b"HEAD"):
            return HTTPStatus.METHOD_NOT_ALLOWED, "text/plain", b"These files can only be read.\n"
        if name not in self._files:
            return HTTPStatus.NOT_FOUND, "text/plain", b"The plugin has no such file.\n"
        return HTTPStatus.OK, MEDIA_TYPES[PurePosixPath(name).suffix], self._files[name]
