"""Gives each row a column of its own at the least total cost, by the Hungarian method.

The libraries for this want every cost beforehand. Here a cost is a whole comparison, and most are
never needed, since nearly every row starts in a column that costs it nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping


def cheapest(
    rows: Iterable[int], offers: Callable[[int], Mapping[int, int]], start: Mapping[int, int]
) -> dict[int, int]:
    """Each row's column. `offers` gives a row's columns with their costs, none negative.

    Each row needs one column that no other is offered. The pairs in `start` must cost nothing.
    """
    held = dict(start)
    holders = {column: row for row, column in held.items()}
    prices: dict[int, int] = defaultdict(int)
    for newcomer in [row for row in rows if row not in start]:
        # The cheapest chain of rows that each take the next one's column, until one is free.
        reached: dict[int, tuple[int, int]] = {}  # For a column: the cost, and who would take it.
        settled: dict[int, tuple[int, int]] = {}
        row, spent = newcomer, 0
        while True:
            for column, cost in offers(row).items():
                way = spent + cost + prices[column], row
                if column not in settled:
                    reached[column] = min(way, reached.get(column, way))
            column = min(reached, key=reached.__getitem__)
            total, _ = settled[column] = reached.pop(column)
            if column not in holders:
                break
            row = holders[column]
            spent = total - offers(row)[column] - prices[column]
        for passed, (cost, _) in settled.items():
            prices[passed] += total - cost
        while newcomer not in held:
            row = holders[column] = settled[column][1]
            held[row], column = column, held.get(row, column)
    return held
