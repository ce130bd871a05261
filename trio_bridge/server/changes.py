"""Finds out when subscribed resources change, and tells their subscribers. It knows no MCP.

The link says when the plugin comes or goes and when any window writes. Of edits made in RemNote
the plugin says nothing, so each subscribed note, tag or table has one task that looks at it.
"""

import math
from collections import deque
from functools import partial

import trio
from attrs import define, evolve, field, frozen

from trio_bridge.bugs import log_bug
from trio_bridge.calls import refuse
from trio_bridge.link.protocol import Announcement, PluginChanged
from trio_bridge.remnote.change_detection import Fingerprinter, Observer, of_history
from trio_bridge.remnote.runner import Notes
from trio_bridge.server.resources import Address

POLL_SECONDS = 5
MAX_SUBSCRIPTIONS = 50  # Of one subscriber.
MAX_POLLED = 100  # Notes, tags and tables, of all subscribers together.
MAX_BACKLOG = 256

# A burst of writes brings one look in this time, not one each.
_SETTLING_SECONDS = 0.5
# Looks run on the thread that draws RemNote, so they must leave it most of its time. A round of
# them is repeated no sooner than this many times its length, or half of that after a write.
_REST_FACTOR = 4
# However quickly they are answered, polls average 50 requests a second at most.
_LEAST_REQUEST_SECONDS = 0.005
# A subscription is granted after this long even if its first look has not ended.
_FIRST_LOOK_SECONDS = 5


@frozen
class Updated:
    uri: str


News = Updated | PluginChanged


class Subscriber:
    """What one client wants to hear, and what it has yet to be sent. Telling it never waits."""

    def __init__(self) -> None:
        self.addresses: dict[str, Address] = {}  # By URI, as the client spells it.
        self._backlog: deque[News] = deque()
        self._waiting = trio.lowlevel.ParkingLot()

    def tell(self, news: News) -> None:
        """A client that is far behind still hears of each URI, but only once."""
        is_behind = len(self._backlog) >= MAX_BACKLOG
        if not is_behind or (isinstance(news, Updated) and news not in self._backlog):
            self._backlog.append(news)
            self._waiting.unpark_all()

    def forget(self, uri: str) -> None:
        self._backlog = deque(news for news in self._backlog if news != Updated(uri))

    async def receive(self) -> News:
        """Wait for the next news. Cancelling loses none."""
        await trio.lowlevel.checkpoint()
        while not self._backlog:
            await self._waiting.park()
        return self._backlog.popleft()


@define(eq=False)
class _Watch:
    """One resource, however many subscribe to it and however they spell its URI."""

    audience: dict[tuple[Subscriber, str], None] = field(factory=dict)
    observer: Observer | None = None
    polling: trio.CancelScope = field(factory=trio.CancelScope)
    stirred: trio.Event = field(factory=trio.Event)
    looked: trio.Event = field(factory=trio.Event)
    cost: float = 0  # The seconds that the last look took.

    def publish(self) -> None:
        for subscriber, uri in self.audience:
            subscriber.tell(Updated(uri))


class Changes:
    def __init__(self, notes: Notes | None, nursery: trio.Nursery) -> None:
        self._notes = notes
        self._nursery = nursery
        self._watches: dict[Address, _Watch] = {}
        self._plugin_followers: dict[Subscriber, None] = {}
        self._one_look_at_a_time = trio.Lock()

    async def follow_link(self, task_status: trio.TaskStatus[None]) -> None:
        """Pass on the link's events. Cancelling ends that, and leaves nothing behind."""
        assert self._notes is not None, "with Kagi alone there is no link"
        with self._notes.link.watch() as events:
            task_status.started()
            async for event in events:
                self._dispatch(event)

    def follow_plugin(self, subscriber: Subscriber) -> None:
        """Tell the subscriber of each `PluginChanged`, until it is dropped."""
        self._plugin_followers[subscriber] = None

    async def subscribe(self, subscriber: Subscriber, addresses: dict[str, Address]) -> None:
        """Subscribe to all these URIs, or raise `CallError` and subscribe to none.

        It returns after a first look, so that the very next edit is noticed. Cancelling leaves the
        subscriptions in place.
        """
        wanted = {uri: evolve(address, cursor=None) for uri, address in addresses.items()}
        self._check_room(subscriber, wanted)
        subscriber.addresses |= wanted
        watches = [self._join(subscriber, uri, address) for uri, address in wanted.items()]
        with trio.move_on_after(_FIRST_LOOK_SECONDS):
            await trio.lowlevel.checkpoint()
            for watch in watches:
                if watch.observer:
                    await watch.looked.wait()
        for watch in watches:
            if watch.observer:
                watch.observer.is_relied_on = True

    def unsubscribe(self, subscriber: Subscriber, uri: str) -> None:
        if (address := subscriber.addresses.pop(uri, None)) is None:
            return
        subscriber.forget(uri)
        watch = self._watches[address]
        del watch.audience[subscriber, uri]
        if not watch.audience:
            del self._watches[address]
            watch.polling.cancel()
            watch.looked.set()

    def drop(self, subscriber: Subscriber) -> None:
        self._plugin_followers.pop(subscriber, None)
        for uri in list(subscriber.addresses):
            self.unsubscribe(subscriber, uri)

    def _check_room(self, subscriber: Subscriber, wanted: dict[str, Address]) -> None:
        if len(subscriber.addresses | wanted) > MAX_SUBSCRIPTIONS:
            raise refuse(
                f"The limit is {MAX_SUBSCRIPTIONS} subscriptions. End some, or subscribe to a "
                "note above several others."
            )
        polled = [a for a in {*self._watches, *wanted.values()} if callable(a.resource.changes)]
        if len(polled) > MAX_POLLED:
            raise refuse(
                f"This server's limit is {MAX_POLLED} subscribed notes, tags and tables, for all "
                "its clients together. End some subscriptions first."
            )

    def _join(self, subscriber: Subscriber, uri: str, address: Address) -> _Watch:
        if address not in self._watches:
            watch = self._watches[address] = _Watch()
            if self._notes and (look := _fingerprinter(self._notes, address)):
                watch.observer = Observer(self._notes, look, address.name)
                self._nursery.start_soon(self._poll, watch, watch.observer)
        self._watches[address].audience[subscriber, uri] = None
        return self._watches[address]

    def _dispatch(self, event: PluginChanged | Announcement) -> None:
        if isinstance(event, PluginChanged):
            kind, touched = "plugin", list[str]()
            for subscriber in self._plugin_followers:
                subscriber.tell(event)
        else:
            kind, touched = "writes", list(event.topics)
        for address, watch in self._watches.items():
            if watch.observer:
                # Any write may matter: a move names the note that moved, not where it went.
                watch.observer.hear_of(touched)
                watch.stirred.set()
            elif address.resource.changes == kind:
                watch.publish()

    async def _poll(self, watch: _Watch, observer: Observer) -> None:
        with watch.polling:
            while True:
                async with self._one_look_at_a_time:
                    watch.stirred, started = trio.Event(), trio.current_time()
                    if await _has_changed(observer):
                        watch.publish()
                    took = trio.current_time() - started
                    watch.cost = max(took, observer.requests * _LEAST_REQUEST_SECONDS)
                watch.looked.set()
                await self._rest(watch, until_stirred=observer.plugin_is_away)

    async def _rest(self, watch: _Watch, until_stirred: bool) -> None:
        rest = _REST_FACTOR * sum(other.cost for other in self._watches.values())
        interval = math.inf if until_stirred else max(POLL_SECONDS, rest)
        with trio.move_on_after(interval):
            await trio.sleep(max(_SETTLING_SECONDS, rest / 2))
            await watch.stirred.wait()


def _fingerprinter(notes: Notes, address: Address) -> Fingerprinter | None:
    changes = address.resource.changes
    if changes == "writes" and notes.confinement.within:  # It must not hear of writes outside.
        return partial(of_history, notes.journal)
    return changes if callable(changes) else None


async def _has_changed(observer: Observer) -> bool:
    try:
        return await observer.has_changed()
    except* Exception as errors:  # noqa: BLE001 (one resource's bug must not end the server)
        log_bug("A look at a subscribed resource", errors)
    return False
