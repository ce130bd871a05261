"""The official route: Kagi's API, which bills each request to a key.

Search is version 1. The summarizer is still version 0, with another scheme and other error codes.
"""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import httpx2
import trio
from attrs import frozen

from trio_bridge.calls import CallError
from trio_bridge.kagi import failures
from trio_bridge.kagi.page import Result, plain_text
from trio_bridge.kagi.replies import json_object, string
from trio_bridge.kagi.site import Receive, Site, read_page
from trio_bridge.kagi.stream import MAX_REASON_BYTES
from trio_bridge.results import clip

_SEARCH = "/api/v1/search"
_SUMMARIZE = "/api/v0/summarize"
_WRONG_KEY = ("general.invalid_token", "general.no_authorization_provided", 2)
_NO_CREDIT = (100, 101)
_SUMMARY_FAILED = 200


@frozen
class Api:
    """See `Route`."""

    site: Site

    async def search(self, query: str, limit: int) -> list[Result]:
        """Cancelling closes the connection."""
        data = await self._post(_SEARCH, "Bearer", {"query": query, "limit": limit})
        return await trio.to_thread.run_sync(_results, data, limit, abandon_on_cancel=True)

    async def summarize(self, parameters: Mapping[str, str], receive: Receive) -> str:
        """Cancelling closes the connection. No engine is named, as one costs $1 a summary."""
        return string(await self._post(_SUMMARIZE, "Bot", dict(parameters)), "output")

    async def _post(self, path: str, scheme: str, body: dict[str, Any]) -> dict[str, Any]:
        headers = {
            "Authorization": f"{scheme} {self.site.token.value}",
            "Content-Type": "application/json",
            "Accept": "application/json",
        }
        address = self.site.address(path)
        async with self.site.ask(address, headers, json.dumps(body).encode()) as response:
            page = await read_page(response)
        reply = await trio.to_thread.run_sync(json_object, page, abandon_on_cancel=True) or {}
        if not response.is_success or _error(reply):
            raise self._failure(response, _error(reply), summarizing=path == _SUMMARIZE)
        if not isinstance(data := reply.get("data"), dict):
            raise failures.unknown_api_reply()
        return data

    def _failure(
        self, response: httpx2.Response, error: dict[str, Any], *, summarizing: bool
    ) -> CallError:
        status, code = response.status_code, error.get("code")
        words = string(error, "message") or string(error, "msg")
        said = clip(self.site.token.hide(words), MAX_REASON_BYTES)
        if code in _NO_CREDIT or status == HTTPStatus.PAYMENT_REQUIRED or "credit" in said.lower():
            return failures.no_credit()
        if code in _WRONG_KEY or status == HTTPStatus.UNAUTHORIZED:
            return failures.wrong_key(summarizing=summarizing)
        if status == HTTPStatus.FORBIDDEN:
            return failures.key_not_allowed(said) if error else failures.challenge()
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return failures.api_limit(response.headers.get("retry-after", ""))
        if code == _SUMMARY_FAILED:
            return failures.no_summary(said)
        if response.is_server_error:
            return failures.bad_status(status, "")
        return failures.api_refusal(status, said)


def _error(reply: dict[str, Any]) -> dict[str, Any]:
    """The first one, under either of the names that Kagi has used."""
    match reply.get("errors") or reply.get("error"):
        case [dict(first), *_]:
            return first
    return {}


def _results(data: dict[str, Any], limit: int) -> list[Result]:
    rows = data.get("search") or []  # Kagi leaves out a list that is empty.
    if not (isinstance(rows, list) and all(string(row, "url") for row in rows)):
        raise failures.unknown_api_reply()
    return [
        Result(
            _line(plain_text(string(row, "title"))),
            _line(string(row, "url")),
            _line(string(row, "time")),
            _line(plain_text(string(row, "snippet"))),
        )
        for row in rows[:limit]
    ]


def _line(text: str) -> str:
    return " ".join(text.split())
