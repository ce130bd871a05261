"""Keeps the owner serving the bundled plugin's files for as long as the user has that turned on.

`plugin on` only leaves a file, which the owner looks for. So the serving moves with the ownership,
and no window needs a flag or a restart.
"""

from collections.abc import Callable
from functools import partial

import trio

from trio_bridge.link import diagnosis
from trio_bridge.link.loopback_port import LoopbackPort
from trio_bridge.link.plugin_setup import PluginSetup
from trio_bridge.link.window import Window


class PluginHosting:
    """`report` hears what is wrong with the hosting, or None once nothing is."""

    def __init__(self, window: Window, report: Callable[[str | None], None]) -> None:
        self._window = window
        self._report = report
        self._port: int | None = None
        self._serving = trio.CancelScope()

    def wake(self) -> str | None:
        """How to get the bundled plugin attached, if it is turned on."""
        setup = self._read_setup()
        return diagnosis.load_bundled(setup.url, setup.login_item is not None) if setup else None

    def steps_from_classic(self) -> str | None:
        """How to change to the bundled plugin, for a user whom no command has told."""
        setup = self._read_setup()
        if setup is None or not setup.by_switch:
            return None
        return diagnosis.classic_in_place_of_bundled(setup.url)

    async def follow_setup(self, nursery: trio.Nursery) -> None:
        """Start, move or stop the server. Cancelling leaves nothing outside `nursery`."""
        setup = self._read_setup()
        port = setup.files_port if setup else None
        if port == self._port:
            return
        self._serving.cancel(reason="the plugin's files were turned off or moved")
        self._port, self._serving = port, trio.CancelScope()
        self._report(None)
        if port is not None:
            await nursery.start(self._serve, port, self._serving)

    def _read_setup(self) -> PluginSetup | None:
        try:
            return self._window.settings.plugin_setup()
        except OSError:
            return None  # `doctor` reads the file too, and says what is wrong with it.

    async def _serve(
        self,
        port: int,
        scope: trio.CancelScope,
        task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
    ) -> None:
        from trio_bridge.link.file_server import FileServer  # Most users never need it.

        try:
            server = FileServer(self._window.settings.port)
        except OSError as error:  # This window may have outlived its installation.
            self._report(diagnosis.cannot_read_plugin(error))
            task_status.started()
            return
        with scope:
            await LoopbackPort(
                host=self._window.host,
                number=port,
                purpose="requests for the plugin's files",
                serve=server.serve,
                tried=partial(self._tried, port),
            ).hold(task_status)

    def _tried(self, port: int, address: str, error: OSError | None) -> None:
        self._report(diagnosis.cannot_serve_files(address, port, error) if error else None)
