"""Gives each row a column of its own at the least total cost, by the Hungarian method.

The libraries for this want every cost beforehand. Here a cost is a whole comparison, and most are
never needed, since nearly every row starts in a column that costs it nothing.
"""

import heapq
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping

import trio


async def cheapest(
    rows: Iterable[int],
    offers: Callable[[int], Awaitable[Mapping[int, int]]],
    start: Mapping[int, int],
) -> dict[int, int]:
    """Each row's column. `offers` gives a row's columns with their costs, none negative.

    Each row needs one column that no other is offered. The pairs in `start` must cost nothing.
    Cancelling leaves nothing behind.
    """
    held = dict(start)
    holders = {column: row for row, column in held.items()}
    prices: dict[int, int] = defaultdict(int)
    for newcomer in [row for row in rows if row not in start]:
        # The cheapest chain of rows that each take the next one's column, until one is free.
        reached: list[tuple[int, int, int]] = []  # A heap: the cost, who would take it, a column.
        settled: dict[int, tuple[int, int]] = {}
        row, spent = newcomer, 0
        while True:
            await trio.lowlevel.checkpoint()
            for column, cost in (await offers(row)).items():
                if column not in settled:
                    heapq.heappush(reached, (spent + cost + prices[column], row, column))
            total, taker, column = heapq.heappop(reached)
            while column in settled:
                total, taker, column = heapq.heappop(reached)
            settled[column] = total, taker
            if column not in holders:
                break
            row = holders[column]
            spent = total - (await offers(row))[column] - prices[column]
        for passed, (cost, _) in settled.items():
            prices[passed] += total - cost
        while newcomer not in held:
            row = holders[column] = settled[column][1]
            held[row], column = column, held.get(row, column)
    return held
