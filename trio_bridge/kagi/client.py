"""The way in. Importing this module and making a `Kagi` load nothing heavy and read nothing."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import trio

from trio_bridge.calls import MAX_CALL_SECONDS, CallError, Failure, Progress
from trio_bridge.kagi.search import Search, check_queries
from trio_bridge.kagi.summary import Summary, summary_parameters
from trio_bridge.kagi.ticker import Ticker

if TYPE_CHECKING:
    from trio_bridge.kagi.route import Route

MAX_SEARCHES_AT_ONCE = 4
MAX_SUMMARIES_AT_ONCE = 3
CALL_SECONDS = MAX_CALL_SECONDS - 5


class Kagi:
    """One for each bridge, so that simultaneous calls share the limits on requests."""

    def __init__(self) -> None:
        # Apart, so that slow summaries cannot hold up searches.
        self._searches = trio.CapacityLimiter(MAX_SEARCHES_AT_ONCE)
        self._summaries = trio.CapacityLimiter(MAX_SUMMARIES_AT_ONCE)

    async def search(self, queries: Sequence[str], limit: int, progress: Progress) -> str:
        """List each query's results. Cancelling closes the open requests and sends no more."""
        check_queries(queries)
        deadline = trio.current_time() + CALL_SECONDS
        search = Search(await _route(deadline), queries, limit, Ticker(progress, len(queries)))
        return await search.run(self._searches, deadline)

    async def summarize(
        self, url: str, summary_type: str, language: str, progress: Progress
    ) -> str:
        """Summarize a page as Markdown. Cancelling closes the request."""
        parameters = summary_parameters(url, summary_type, language)
        deadline = trio.current_time() + CALL_SECONDS
        summary = Summary(await _route(deadline), parameters, Ticker(progress))
        return await summary.run(self._summaries, deadline)


async def _route(deadline: float) -> "Route":
    """Chosen for each call, so that a new token takes effect without a restart."""

    def load() -> "Route":
        from trio_bridge.kagi.route import choose_route  # Brings httpx2, which is slow to import.

        return choose_route()

    with trio.move_on_at(deadline):
        return await trio.to_thread.run_sync(load, abandon_on_cancel=True)
    raise CallError(
        Failure.NOT_SENT, "Reading the Kagi session token took too long. Check the home folder."
    )
