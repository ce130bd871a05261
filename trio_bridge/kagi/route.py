"""The two ways to Kagi, and the choice between them.

Cancelling a request closes its connection. Kagi may still count or bill it.
"""

from collections.abc import Mapping
from typing import Protocol

from trio_bridge.kagi.api import Api
from trio_bridge.kagi.page import Result
from trio_bridge.kagi.session import Session
from trio_bridge.kagi.site import Receive, Site
from trio_bridge.kagi.token import find_token


class Route(Protocol):
    @property
    def site(self) -> Site: ...

    async def search(self, query: str, limit: int) -> list[Result]:
        """The results as Kagi gave them, which may echo the token."""

    async def summarize(self, parameters: Mapping[str, str], receive: Receive) -> str | None:
        """The summary's Markdown, or None if it came as a stream, which `receive` was given."""


def choose_route() -> Route:
    """This reads files, so run it in a thread."""
    site = Site.from_environment(find_token())
    return Api(site) if site.token.is_api_key else Session(site)
