"""Running one call's queries, a few at a time."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import trio
from attrs import astuple, define, field

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.kagi.failures import BlockedError, StockError, search_timeout
from trio_bridge.kagi.listing import Section, listing
from trio_bridge.kagi.page import Result
from trio_bridge.kagi.ticker import Ticker
from trio_bridge.kagi.token import Token
from trio_bridge.results import clip, size_of

if TYPE_CHECKING:
    from trio_bridge.kagi.route import Route

MAX_QUERIES = 30
# A result can name each query twice, and must have room left for entries.
MAX_QUERIES_BYTES = 8_000
MAX_RESULTS_PER_QUERY = 50
# Far above any real title, link or snippet. It keeps one entry from crowding out the rest.
MAX_FIELD_BYTES = 8_000
QUERY_SECONDS = 10
# After the same captcha, rate limit or sign-in this often in a row, asking on only does harm.
MAX_BLOCKS_IN_A_ROW = 3

Outcome = list[Result] | CallError


def check_queries(queries: Sequence[str]) -> None:
    if not 1 <= len(queries) <= MAX_QUERIES:
        raise refuse(f"Give 1 to {MAX_QUERIES} queries in one call, not {len(queries)}.")
    if not all(query.strip() for query in queries):
        raise refuse("All queries must be non-empty strings. Remove the blank one.")
    if sum(map(size_of, queries)) > MAX_QUERIES_BYTES:
        raise refuse(f"The queries are over {MAX_QUERIES_BYTES:,} bytes in all. Shorten them.")


@define
class Search:
    _route: "Route"
    _queries: Sequence[str]
    _limit: int
    _ticker: Ticker
    # By the query's index. One that has been sent stands as timed out until it is answered.
    _outcomes: dict[int, Outcome] = field(init=False, factory=dict)
    # For each finished query in turn, what blocked it, if anything did.
    _blocks: list[str | None] = field(init=False, factory=list)

    async def run(self, slots: trio.CapacityLimiter, deadline: float) -> str:
        """List what each query found or why it failed. If all fail, raise that as a `CallError`.

        Cancelling closes the open requests, and the queries still waiting are never sent.
        """
        waiting = iter(range(len(self._queries)))
        with trio.move_on_at(deadline):
            async with trio.open_nursery() as nursery:
                for _ in range(min(len(self._queries), int(slots.total_tokens))):
                    nursery.start_soon(self._work, waiting, slots)
        return self._conclude()

    async def _work(self, waiting: Iterator[int], slots: trio.CapacityLimiter) -> None:
        while True:
            async with slots:
                if self._blocked() or (index := next(waiting, None)) is None:
                    return
                await self._ask(index)
            await self._ticker.report("Searching Kagi")

    async def _ask(self, index: int) -> None:
        self._outcomes[index] = search_timeout()
        with trio.move_on_after(QUERY_SECONDS):
            try:
                self._outcomes[index] = await self._fetch(self._queries[index].strip())
            except CallError as error:
                self._outcomes[index] = error
        outcome = self._outcomes[index]
        self._blocks.append(outcome.message if isinstance(outcome, BlockedError) else None)

    async def _fetch(self, query: str) -> list[Result]:
        results = await self._route.search(query, self._limit)
        token = self._route.site.token
        return await trio.to_thread.run_sync(_made_safe, results, token, abandon_on_cancel=True)

    def _blocked(self) -> bool:
        latest = self._blocks[-MAX_BLOCKS_IN_A_ROW:]
        return len(latest) == MAX_BLOCKS_IN_A_ROW and all(latest) and len(set(latest)) == 1

    def _conclude(self) -> str:
        why = "Kagi turned the others away" if self._blocked() else "the call ran out of time"
        unsent = CallError(Failure.NOT_SENT, f"Not searched, as {why}. Ask for it again later.")
        outcomes = [self._outcomes.get(index, unsent) for index in range(len(self._queries))]
        queries = map(self._route.site.token.hide, self._queries)
        text = listing(list(map(_section, queries, outcomes)))
        errors = [outcome for outcome in outcomes if isinstance(outcome, CallError)]
        if len(errors) < len(outcomes):
            return text
        steps = dict.fromkeys(error.next_step for error in errors if isinstance(error, StockError))
        heading = " ".join(["Every query failed.", *steps])
        raise CallError(errors[0].failure, f"{heading}\n\n{text}")


def _section(query: str, outcome: Outcome) -> Section:
    if isinstance(outcome, StockError):
        return Section(query, error=outcome.words)
    if isinstance(outcome, CallError):
        return Section(query, error=outcome.message)
    return Section(query, outcome)


def _made_safe(results: list[Result], token: Token) -> list[Result]:
    return [
        Result(*(clip(token.hide(text), MAX_FIELD_BYTES) for text in astuple(result)))
        for result in results
    ]
