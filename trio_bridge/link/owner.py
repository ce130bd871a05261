"""The window that holds the plugin's port, and relays for all the others."""

import logging
from functools import partial

import trio

from trio_bridge.link import diagnosis
from trio_bridge.link.acceptor import Acceptor
from trio_bridge.link.heartbeat import heartbeat
from trio_bridge.link.host import IPV4, OwnerRecord
from trio_bridge.link.loopback_port import LoopbackPort
from trio_bridge.link.outcomes import LateOutcome
from trio_bridge.link.plugin_hosting import PluginHosting
from trio_bridge.link.protocol import Announcement
from trio_bridge.link.relay.messages import RELAY_VERSION
from trio_bridge.link.relay.server import RelayServer
from trio_bridge.link.window import View, Window

logger = logging.getLogger(__name__)

FILE_CHECK_INTERVAL = 5.0


class Owner:
    """A `Role`. With `no_lock`, the error that ruled out an election, it serves itself alone."""

    def __init__(self, window: Window, no_lock: OSError | None = None) -> None:
        self._window = window
        self._relay = RelayServer(window, self._view)
        self._acceptor = Acceptor(window, self._relay.set_connection)
        self._hosting = PluginHosting(window, partial(self._report, "files"))
        self._alone = no_lock is not None
        self._problems: dict[str, str] = {}  # By subject: an address, "state", "relay", "files".
        if no_lock is not None:
            self._report("state", diagnosis.cannot_share(no_lock))

    async def run(self) -> None:
        """Serve for ever. Cancelling closes every socket at once, and waits for no peer."""
        self._window.role = self
        plugins_port = LoopbackPort(
            host=self._window.host,
            number=self._window.settings.port,
            purpose="the RemNote plugin",
            serve=self._acceptor.serve,
            tried=self._tried_port,
        )
        async with trio.open_nursery() as nursery:
            await nursery.start(plugins_port.hold)
            nursery.start_soon(heartbeat, self._acceptor.connections)
            await self._hosting.follow_setup(nursery)
            nursery.start_soon(self._obey_commands, nursery)
            if not self._alone:
                await nursery.start(self._accept_guests)
            self._window.elected.set()

    def _tried_port(self, address: str, error: OSError | None) -> None:
        port = self._window.settings.port
        self._report(address, diagnosis.cannot_bind(address, port, error) if error else None)

    async def _accept_guests(
        self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> None:
        host = self._window.host
        try:
            listener, port = await host.listen(IPV4, 0)
        except OSError as error:
            self._report("relay", f"Other windows cannot share the plugin ({error}).")
            task_status.started()
            return
        record = OwnerRecord(host.pid, RELAY_VERSION, port, self._relay.secret)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(trio.serve_listeners, self._relay.serve, [listener])
            self._publish(record)
            task_status.started()
            while True:  # A full disk may get room, and a cleaner may delete the file.
                await trio.sleep(FILE_CHECK_INTERVAL)
                self._publish(record)

    def _publish(self, record: OwnerRecord) -> None:
        try:
            if self._window.host.read_owner() != record:
                self._window.host.write_owner(record)
        except OSError as error:
            self._report("state", diagnosis.cannot_share(error))
        else:
            self._report("state", None)

    async def _obey_commands(self, nursery: trio.Nursery) -> None:
        """`trio-bridge pair` and `trio-bridge plugin` leave their orders in files."""
        while True:  # There is no portable event for a file that appears.
            await trio.sleep(FILE_CHECK_INTERVAL)
            self._acceptor.enforce_pairing()
            await self._hosting.follow_setup(nursery)

    def _report(self, subject: str, problem: str | None) -> None:
        if problem is None:
            self._problems.pop(subject, None)
            return
        if subject not in self._problems:
            logger.warning("%s", problem)
        self._problems[subject] = problem

    def _view(self) -> View:
        plugin = self._window.plugin
        bound = IPV4 not in self._problems
        absence = self._acceptor.problem(self._hosting.wake()) if bound else None
        causes = [absence, *self._problems.values()]
        warnings = [text for subject, text in self._problems.items() if subject != IPV4]
        steps = self._hosting.steps_from_classic() if plugin and not plugin.info.bundled else None
        return View(
            role="owner" if bound else "waiting",
            owner_pid=self._window.host.pid if bound else None,
            problem=None if plugin else " ".join(filter(None, causes)),
            windows=1 + len(self._relay.guests),
            plugin=plugin.info if plugin else None,
            refusals=self._acceptor.refusals.all(),
            warnings=tuple(filter(None, [*warnings, self._acceptor.rivalry, steps])),
        )

    async def view(self, patience: float) -> View:
        """Answers at once, so there is nothing to cancel."""
        return self._view()

    def share(self, news: LateOutcome | Announcement) -> None:
        self._relay.share(news)

    def recall(self, request_id: str) -> None:
        """Every late outcome passes through the owner, so there is nobody to ask."""

    async def flush(self) -> None:
        """Cancelling changes nothing."""
        for guest in list(self._relay.guests):
            await guest.wire.outbox.flush()
