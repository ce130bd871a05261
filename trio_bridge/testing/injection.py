"""Faults that have been injected: which are armed, which have fired, and their healing.

Healing stops further firings and releases whatever was held. Timed delays run their course, and
dead windows stay dead.
"""

import random
from collections.abc import Callable, Sequence
from typing import Generic, Self, TypeVar

import trio

from trio_bridge.testing.aim import Fault

F = TypeVar("F", bound=Fault, covariant=True)


class Injection(Generic[F]):
    """A fault in force. Leaving its `with` block heals it. `fired` counts its firings."""

    def __init__(self, fault: F, on_heal: Callable[["Injection[Fault]"], None]) -> None:
        self.fault = fault
        self.fired = 0
        self.healed = trio.Event()
        self._matches = 0
        self._first_firing = trio.Event()
        self._on_heal = on_heal

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.heal()

    def heal(self) -> None:
        """Fire no more, and release what waits for healing. Timed delays run their course."""
        if not self.healed.is_set():
            self.healed.set()
            self._on_heal(self)

    async def wait_fired(self) -> None:
        """Wait until the fault has fired once. Cancelling leaves nothing behind."""
        await self._first_firing.wait()

    def count_firing(self) -> None:
        self.fired += 1
        self._first_firing.set()

    def is_set_off_by(self, actions: Sequence[object], chance: random.Random) -> bool:
        fault = self.fault
        if not fault.waits_for_request or fault.action not in (None, *actions):
            return False
        self._matches += 1
        if fault.nth not in (None, self._matches):
            return False
        return fault.probability is None or chance.random() < fault.probability


class Injections(list[Injection[Fault]]):
    """Injections in the order in which they were made."""

    def fired(self, kind: type[F]) -> list[Injection[F]]:
        return [each for each in self if each.fired and isinstance(each.fault, kind)]  # type: ignore[misc]

    def latest(self, kind: type[F]) -> F | None:
        """Of several faults that set the same thing, the last to be injected wins."""
        found = self.fired(kind)
        return found[-1].fault if found else None
