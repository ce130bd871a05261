"""Signed-in requests to Kagi.

This uses httpx2's transport and not its client, which logs every URL at info level. A URL holds
the user's query and, after a redirect, may hold the token.
"""

import os
import ssl
import urllib.request
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any, Self
from urllib.parse import urlencode

import httpx2
import trio
from attrs import field, frozen

from trio_bridge import __version__
from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.kagi import failures, origin
from trio_bridge.kagi.token import Token, find_token
from trio_bridge.results import clip

MAX_REDIRECTS = 5

# Where Kagi sends a request that it will not serve, by the first part of the path.
_GATES = {"turnstile": failures.captcha, "signin": failures.sign_in, "welcome": failures.sign_in}
# Where Kagi's bangs for its own services lead. These pages hold no web results.
_OTHER_SEARCHES = ("images", "videos", "news", "podcasts", "maps", "assistant")


@frozen
class Session:
    token: Token
    _base: httpx2.URL
    _tls: ssl.SSLContext
    _proxy: httpx2.Proxy | None = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        """This reads files, the system's certificates among them, so run it in a thread."""
        token, base = find_token(), origin.base_url(os.environ)
        try:
            return cls(token, base, httpx2.create_ssl_context(), _proxy_for(base))
        except OSError:
            raise refuse("No certificates could be loaded. Check SSL_CERT_FILE.") from None

    def address(self, path: str) -> str:
        return str(self._base.copy_with(fragment=None)).rstrip("/") + path

    async def get(
        self,
        path: str,
        parameters: Mapping[str, str],
        *,
        headers: Mapping[str, str],
        max_bytes: int,
        receive: Callable[[bytes], Awaitable[None]],
    ) -> None:
        """Hand the reply's body to `receive` as it arrives. The caller sets the deadline.

        Cancelling closes the connection. Kagi may still count the request against the plan.
        """
        url = httpx2.URL(f"{self.address(path)}?{urlencode(parameters, errors='replace')}")
        try:
            async with httpx2.AsyncHTTPTransport(verify=self._tls, proxy=self._proxy) as transport:
                for _ in range(1 + MAX_REDIRECTS):
                    response = await transport.handle_async_request(self._request(url, headers))
                    async with aclosing(response):
                        if not response.has_redirect_location:
                            return await _read(response, max_bytes, receive)
                    url = self._follow(url, response.headers["location"], "q" in parameters)
        except (httpx2.RequestError, ssl.SSLError) as error:
            # The library's own text may quote the reply, so it is not chained.
            raise self._explain(error) from None
        raise refuse(
            f"Kagi redirected the request more than {MAX_REDIRECTS} times. Check that Kagi works "
            "in a browser, then renew the session token."
        )

    def _request(self, url: httpx2.URL, headers: Mapping[str, str]) -> httpx2.Request:
        always = {
            "Cookie": f"kagi_session={self.token.value}",
            "User-Agent": f"trio-bridge/{__version__}",
            "Accept-Encoding": "gzip",
        }
        extensions = {"trace": _keep_replies_out_of_logs}
        return httpx2.Request("GET", url, headers={**always, **headers}, extensions=extensions)

    def _follow(self, url: httpx2.URL, location: str, searching: bool) -> httpx2.URL:
        """The next URL to ask for. It is always on Kagi's origin: nothing is sent anywhere else."""
        try:
            target = url.join(location)
            host, path = target.host, target.path
        except (httpx2.InvalidURL, ValueError):
            raise failures.changed_layout("a redirect to no valid address") from None
        if host == "account.kagi.com" or path.startswith("/loginname"):
            raise failures.sign_in()
        if not origin.same_origin(target, self._base):
            site = clip(self.token.hide(host), 60)
            raise failures.redirected(f"another site ({site})", searching=searching)
        section = path.removeprefix(self._base.path).strip("/").partition("/")[0]
        if gate := _GATES.get(section):
            raise gate()
        if section in _OTHER_SEARCHES:
            raise failures.redirected(f"its /{section} page", searching=searching)
        return target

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


async def _read(
    response: httpx2.Response, max_bytes: int, receive: Callable[[bytes], Awaitable[None]]
) -> None:
    if not response.is_success:
        raise failures.bad_status(response.status_code, response.headers.get("retry-after", ""))
    size = 0
    # These chunks are decompressed, a bounded amount at a time.
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            size += len(chunk)
            if size > max_bytes:
                raise failures.oversized(f"{max_bytes // 2**20} MiB")
            await receive(chunk)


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
