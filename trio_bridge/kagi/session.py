"""The unofficial route: Kagi's web pages, asked for with a browser's session token."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from urllib.parse import urlencode

import httpx2
import trio
from attrs import frozen

from trio_bridge.calls import CallError, refuse
from trio_bridge.kagi import failures, origin
from trio_bridge.kagi.page import Result, read_results
from trio_bridge.kagi.site import Receive, Site, read_chunks, read_page
from trio_bridge.kagi.stream import MAX_STREAM_BYTES
from trio_bridge.results import clip

MAX_REDIRECTS = 5

# Where Kagi sends a request that it will not serve, by the first part of the path.
_GATES = {"turnstile": failures.captcha, "signin": failures.sign_in, "welcome": failures.sign_in}
# Where Kagi's bangs for its own services lead. These pages hold no web results.
_OTHER_SEARCHES = ("images", "videos", "news", "podcasts", "maps", "assistant")


@frozen
class Session:
    """See `Route`."""

    site: Site

    async def search(self, query: str, limit: int) -> list[Result]:
        """Cancelling closes the connection."""
        async with self._get("/html/search", {"q": query}, {"Accept": "text/html"}) as response:
            page = await read_page(response)
        return await trio.to_thread.run_sync(read_results, page, limit, abandon_on_cancel=True)

    async def summarize(self, parameters: Mapping[str, str], receive: Receive) -> str | None:
        """Cancelling closes the connection."""
        headers = {
            "Accept": "application/vnd.kagi.stream",
            "Referer": self.site.address("/summarizer"),
        }
        streamed = {**parameters, "stream": "1"}
        async with self._get("/mother/summary_labs", streamed, headers) as response:
            await read_chunks(response, MAX_STREAM_BYTES, receive)
        return None

    @asynccontextmanager
    async def _get(
        self, path: str, parameters: Mapping[str, str], headers: Mapping[str, str]
    ) -> AsyncIterator[httpx2.Response]:
        url = httpx2.URL(f"{self.site.address(path)}?{urlencode(parameters, errors='replace')}")
        signed = {"Cookie": f"kagi_session={self.site.token.value}", **headers}
        for _ in range(1 + MAX_REDIRECTS):
            async with self.site.ask(url, signed) as response:
                if response.is_success:
                    yield response
                    return
                if not response.has_redirect_location:
                    raise await _failure(response)
            url = self._follow(url, response.headers["location"], "q" in parameters)
        raise refuse(
            f"Kagi redirected the request more than {MAX_REDIRECTS} times. Check that Kagi works "
            "in a browser, then renew the session token."
        )

    def _follow(self, url: httpx2.URL, location: str, searching: bool) -> httpx2.URL:
        """The next URL to ask for. It is always on Kagi's origin: nothing is sent anywhere else."""
        try:
            target = url.join(location)
            host, path = target.host, target.path
        except (httpx2.InvalidURL, ValueError):
            raise failures.changed_layout("a redirect to no valid address") from None
        if host == "account.kagi.com" or path.startswith("/loginname"):
            raise failures.sign_in()
        if not origin.same_origin(target, self.site.base):
            site = clip(self.site.token.hide(host), 60)
            raise failures.redirected(f"another site ({site})", searching=searching)
        section = path.removeprefix(self.site.base.path).strip("/").partition("/")[0]
        if gate := _GATES.get(section):
            raise gate()
        if section in _OTHER_SEARCHES:
            raise failures.redirected(f"its /{section} page", searching=searching)
        return target


async def _failure(response: httpx2.Response) -> CallError:
    if response.status_code == HTTPStatus.FORBIDDEN and (
        "html" in response.headers.get("content-type", "")
        or "cf-mitigated" in response.headers
        or (await read_page(response)).lstrip().startswith(b"<")
    ):
        return failures.challenge()
    if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return failures.expired_token()
    return failures.bad_status(response.status_code, response.headers.get("retry-after", ""))
