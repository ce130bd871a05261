"""The `Link` that one process sees. It outlives every connection and every change of role.

Cancelling any wait here leaves nothing behind, and loses no outcome.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, Protocol

import attrs
import trio
from attrs import frozen

from trio_bridge.link import diagnosis
from trio_bridge.link.host import Host
from trio_bridge.link.late import LateOutcomes
from trio_bridge.link.outcomes import Cause, LateOutcome, NotSent, Outcome, Unknown
from trio_bridge.link.protocol import (
    Announcement,
    LinkStatus,
    Plugin,
    PluginChanged,
    PluginInfo,
    Refusal,
)
from trio_bridge.link.settings import LinkSettings
from trio_bridge.link.tally import Tally

WATCHER_BACKLOG = 256
STATUS_PATIENCE = 2.0


@frozen
class View:
    """The part of the status that the owner knows best."""

    role: Literal["owner", "guest", "waiting"]
    owner_pid: int | None
    problem: str | None
    windows: int = 1
    plugin: PluginInfo | None = None
    refusals: tuple[Refusal, ...] = ()
    warnings: tuple[str, ...] = ()


class Role(Protocol):
    """How this window reaches the others."""

    async def view(self, patience: float) -> View:
        """Waits `patience` seconds at most for the owner to answer."""

    def share(self, news: LateOutcome | Announcement) -> None: ...

    def recall(self, request_id: str) -> None:
        """Ask for a late outcome that may have come before this window did."""

    async def flush(self) -> None:
        """Wait until all that was shared has been written."""


@frozen
class Waiting:
    """The role of a window that is neither owner nor guest yet."""

    problem: str
    owner_pid: int | None = None

    async def view(self, patience: float) -> View:
        return View("waiting", self.owner_pid, self.problem)

    def share(self, news: LateOutcome | Announcement) -> None:
        pass

    def recall(self, request_id: str) -> None:
        pass

    async def flush(self) -> None:
        """Nothing was shared."""


class Window:
    """See `Link` for what each method promises."""

    def __init__(self, host: Host, settings: LinkSettings) -> None:
        self.host = host
        self.settings = settings
        self.role: Role = Waiting(diagnosis.LOOKING)
        self.elected = trio.Event()  # The first election has had a result, good or bad.
        self.plugin: Plugin | None = None
        self.late = LateOutcomes()
        self.tally = Tally()
        self._attaching = trio.lowlevel.ParkingLot()
        self._watchers: list[trio.MemorySendChannel[PluginChanged | Announcement]] = []

    @property
    def timeout(self) -> float:
        return self.settings.timeout

    @property
    def late_outcomes(self) -> trio.MemoryReceiveChannel[LateOutcome]:
        return self.late.channel

    async def attach(self, patience: float | None = None) -> Plugin | NotSent:
        await trio.lowlevel.checkpoint()
        if self.plugin is not None:
            return self.plugin
        with trio.move_on_after(self.timeout if patience is None else max(patience, 0)):
            while self.plugin is None:
                await self._attaching.park()
            return self.plugin
        view = await self.role.view(0)
        absent = NotSent(Cause.NO_PLUGIN, view.problem or diagnosis.CLOSED)
        # With no patience the caller was only looking, and no request has failed.
        return self.plugin or (absent if patience == 0 else self.tally.not_sent(absent))

    async def wait_late_outcome(self, request_id: str) -> LateOutcome | None:
        self.role.recall(request_id)
        with trio.move_on_after(self.timeout):
            return await self.late.wait(request_id)
        return self.late.get(request_id)

    async def status(self) -> LinkStatus:
        patience = min(self.timeout / 2, STATUS_PATIENCE)
        with trio.move_on_after(patience):
            await self.elected.wait()
        view = await self.role.view(patience)
        return LinkStatus(
            port=self.settings.port,
            statistics=self.tally.statistics(),
            **attrs.asdict(view, recurse=False),
        )

    def announce(self, topics: tuple[str, ...]) -> None:
        announcement = Announcement(topics)
        self.notify(announcement)
        self.role.share(announcement)

    @contextmanager
    def watch(self) -> Iterator[trio.MemoryReceiveChannel[PluginChanged | Announcement]]:
        send, receive = trio.open_memory_channel[PluginChanged | Announcement](WATCHER_BACKLOG)
        self._watchers.append(send)
        try:
            yield receive
        finally:
            self._watchers.remove(send)
            send.close()

    # The rest is for the roles.

    def notify(self, event: PluginChanged | Announcement) -> None:
        for watcher in self._watchers:
            with suppress(trio.WouldBlock, trio.BrokenResourceError):
                watcher.send_nowait(event)

    def set_plugin(self, plugin: Plugin | None) -> None:
        if plugin is not None or self.plugin is not None:
            self.plugin = plugin
            self._attaching.unpark_all()
            self.notify(PluginChanged(plugin.info if plugin else None))

    def report_late(self, request_id: str, outcome: Outcome, *, share: bool = True) -> None:
        """Tell every window of an outcome that nobody waited for. `Unknown` is no news."""
        if not isinstance(outcome, Unknown):
            late = LateOutcome(request_id, outcome)
            if self.late.add(late) and share:
                self.role.share(late)
