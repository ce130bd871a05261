"""HTTP to Kagi, for the browser's session and the API alike.

This uses httpx2's transport and not its client, which logs every URL at info level. A URL holds
the user's query and, after a redirect, may hold the token.
"""

import os
import ssl
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any, Self

import httpx2
import trio
from attrs import field, frozen

from trio_bridge import __version__
from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.kagi import failures, origin
from trio_bridge.kagi.token import Token
from trio_bridge.results import clip

MAX_PAGE_BYTES = 4 * 2**20

Receive = Callable[[bytes], Awaitable[None]]


@frozen
class Site:
    token: Token
    base: httpx2.URL
    _tls: ssl.SSLContext
    _proxy: httpx2.Proxy | None = field(repr=False)

    @classmethod
    def from_environment(cls, token: Token) -> Self:
        """This reads the system's certificates, so run it in a thread."""
        base = origin.base_url(os.environ)
        try:
            return cls(token, base, httpx2.create_ssl_context(), _proxy_for(base))
        except OSError:
            raise refuse("No certificates could be loaded. Check SSL_CERT_FILE.") from None

    def address(self, path: str) -> str:
        return str(self.base.copy_with(fragment=None)).rstrip("/") + path

    @asynccontextmanager
    async def ask(
        self, url: httpx2.URL | str, headers: Mapping[str, str], body: bytes | None = None
    ) -> AsyncIterator[httpx2.Response]:
        """GET, or POST a `body`, and follow no redirect. The caller sets the deadline.

        Cancelling closes the connection. Kagi may still count or bill the request.
        """
        request = httpx2.Request(
            "GET" if body is None else "POST",
            url,
            headers={"User-Agent": f"trio-bridge/{__version__}", "Accept-Encoding": "gzip"}
            | dict(headers),
            content=body,
            extensions={"trace": _keep_replies_out_of_logs},
        )
        try:
            async with (
                httpx2.AsyncHTTPTransport(verify=self._tls, proxy=self._proxy) as transport,
                aclosing(await transport.handle_async_request(request)) as response,
            ):
                yield response
        except (httpx2.RequestError, ssl.SSLError) as error:
            # The library's own text may quote the reply, so it is not chained.
            raise self._explain(error) from None

    def _explain(self, error: BaseException) -> CallError:
        if not isinstance(error, httpx2.ConnectError | httpx2.ProxyError):
            return failures.cut_short()
        while cause := error.__cause__ or error.__context__:
            error = cause
        reason = clip(self.token.hide(str(error)), 120)
        return CallError(
            Failure.NOT_SENT,
            f"Kagi could not be reached ({reason}). Check the network and any proxy, then retry.",
        )


async def read_chunks(response: httpx2.Response, max_bytes: int, receive: Receive) -> None:
    """Hand the body to `receive` as it arrives. Cancelling leaves the rest unread."""
    size = 0
    # These chunks are decompressed, a bounded amount at a time.
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            size += len(chunk)
            if size > max_bytes:
                raise failures.oversized(f"{max_bytes // 2**20} MiB")
            await receive(chunk)


async def read_page(response: httpx2.Response) -> bytes:
    """The whole body. Cancelling drops what was read."""
    page = bytearray()

    async def receive(chunk: bytes) -> None:
        page.extend(chunk)
        await trio.lowlevel.checkpoint()

    await read_chunks(response, MAX_PAGE_BYTES, receive)
    return bytes(page)


async def _keep_replies_out_of_logs(event: str, details: dict[str, Any]) -> None:
    """httpcore2 shows each event to this hook, then logs whatever is left of it at debug level.

    A reply's headers and a parser's complaints can hold the token. Dropping them here protects
    every log, however it was set up. A step's start is left whole: its details are its arguments.
    """
    if not event.endswith(".started"):
        details.clear()
    await trio.lowlevel.cancel_shielded_checkpoint()  # It also runs while connections close.


def _proxy_for(base: httpx2.URL) -> httpx2.Proxy | None:
    """The user's proxy, which sees only a TLS tunnel: plain HTTP is for loopback alone."""
    if origin.is_loopback(base.host) or urllib.request.proxy_bypass(base.host):
        return None
    proxies = urllib.request.getproxies()
    if not (address := proxies.get("https") or proxies.get("all")):
        return None
    try:
        proxy = httpx2.Proxy(address if "://" in address else f"http://{address}")
        if proxy.url.scheme in ("http", "https"):
            return proxy
    except (httpx2.InvalidURL, ValueError):
        pass
    raise refuse("Kagi can be reached through an HTTP proxy only. Set HTTPS_PROXY to one.")
