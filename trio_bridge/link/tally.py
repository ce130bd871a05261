"""Counts one window's requests, for its status."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import trio

from trio_bridge.link.outcomes import Done, NotSent, Outcome, Refused, Unknown
from trio_bridge.link.pending import Request
from trio_bridge.link.protocol import Statistics

LATENCY_SAMPLES = 1000


class Tally:
    def __init__(self) -> None:
        self._started = trio.current_time()
        self._pending = 0
        self._outcomes: Counter[type[Outcome]] = Counter()
        self._latencies: deque[float] = deque(maxlen=LATENCY_SAMPLES)

    @contextmanager
    def counting(self, request: Request[Any]) -> Iterator[Callable[[Outcome], Outcome]]:
        """Count a request as pending, and give a function that counts its outcome."""
        began = trio.current_time()

        def count(outcome: Outcome) -> Outcome:
            self._outcomes[type(outcome)] += 1
            if isinstance(outcome, Done | Refused):
                self._latencies.append(trio.current_time() - began)
            return outcome

        self._pending += 1
        try:
            yield count
        except trio.Cancelled:
            self._outcomes[Unknown if request.sent else NotSent] += 1
            raise
        finally:
            self._pending -= 1

    def not_sent(self, outcome: NotSent) -> NotSent:
        """Count a request that never reached a queue."""
        self._outcomes[NotSent] += 1
        return outcome

    def statistics(self) -> Statistics:
        latencies = sorted(self._latencies)

        def percentile(share: float) -> float | None:
            return round(latencies[int(share * len(latencies))] * 1000, 2) if latencies else None

        return Statistics(
            uptime_seconds=round(trio.current_time() - self._started, 3),
            tasks=trio.lowlevel.current_statistics().tasks_living,
            pending=self._pending,
            done=self._outcomes[Done],
            refused=self._outcomes[Refused],
            not_sent=self._outcomes[NotSent],
            unknown=self._outcomes[Unknown],
            median_latency_ms=percentile(0.5),
            p99_latency_ms=percentile(0.99),
        )
