"""All that the rest of the bridge knows of the link, whichever process holds the port."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any, Literal, Protocol

import trio
from attrs import frozen

from trio_bridge.link.outcomes import LateOutcome, NotSent, Outcome


@frozen
class PluginInfo:
    """What one connection said of itself."""

    connection_id: str
    version: str
    said_hello: bool
    bundled: bool = False  # It is our own plugin, and not the classic one.
    knowledge_base: str | None = None  # Its id. Switching to another reloads the plugin.


class Plugin(Protocol):
    """One connection of the plugin. Once it has ended, every request on it is `NotSent`."""

    @property
    def info(self) -> PluginInfo: ...

    async def request(
        self,
        action: str,
        payload: Mapping[str, Any],
        *,
        request_id: str | None = None,
        timeout: float | None = None,
    ) -> Outcome:
        """Send one request and wait one deadline for its reply.

        Cancelling withdraws the request if it is still queued, and `Link.late_outcomes` then
        reports it as not sent. Otherwise its reply is reported there: the classic plugin runs it
        to its end, and the bundled one is told to stop, as it is when the deadline passes.
        """

    def hold(self, name: str, patience: float) -> AbstractAsyncContextManager[NotSent | None]:
        """Hold a lock that every window on this connection shares, in order of arrival.

        Gives None once the lock is held, or why it was not to be had within `patience` seconds.
        Leaving the block releases it, as does cancellation or the death of this process.
        """


@frozen
class PluginChanged:
    """A plugin came or went."""

    plugin: PluginInfo | None


@frozen
class Announcement:
    """Word that some window, this one included, has written. `topics` are the ids it touched."""

    topics: tuple[str, ...]


@frozen
class Refusal:
    """Connections that were turned away for one reason."""

    reason: str
    fix: str
    count: int = 1


@frozen
class Statistics:
    """This window's requests since it started. Latencies are of recent answered requests."""

    uptime_seconds: float
    tasks: int  # All of the process's, so that a leak shows from outside.
    pending: int
    done: int
    refused: int
    not_sent: int
    unknown: int
    median_latency_ms: float | None
    p99_latency_ms: float | None


@frozen
class LinkStatus:
    """`problem` is the likeliest reason why no plugin is attached, and the fix.

    `warnings` are problems that a plugin can be attached in spite of, each with its fix.
    """

    role: Literal["owner", "guest", "waiting"]
    port: int
    owner_pid: int | None
    windows: int
    plugin: PluginInfo | None
    problem: str | None
    refusals: tuple[Refusal, ...]
    statistics: Statistics
    warnings: tuple[str, ...] = ()


class Link(Protocol):
    @property
    def timeout(self) -> float:
        """One deadline, in seconds."""

    @property
    def late_outcomes(self) -> trio.MemoryReceiveChannel[LateOutcome]:
        """Outcomes that nobody waited for. Each reaches the channel of at least one window."""

    async def attach(self, patience: float | None = None) -> Plugin | NotSent:
        """Wait for a plugin, by default for one deadline. Cancelling leaves nothing behind."""

    async def wait_late_outcome(self, request_id: str) -> LateOutcome | None:
        """Wait one deadline for the late outcome of any window's request.

        It still reaches `late_outcomes`, so cancelling loses nothing.
        """

    async def status(self) -> LinkStatus:
        """Never fails, and takes one deadline at most. Cancelling leaves nothing behind."""

    def announce(self, topics: tuple[str, ...]) -> None:
        """Tell every window's watchers, as far as they keep up."""

    def watch(
        self,
    ) -> AbstractContextManager[trio.MemoryReceiveChannel[PluginChanged | Announcement]]:
        """Receive events while the block lasts. A watcher that falls far behind misses some."""
