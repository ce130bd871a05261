"""What a user can set about the link."""

from collections.abc import Callable

from attrs import frozen

from trio_bridge.link.plugin_setup import PluginSetup


@frozen
class LinkSettings:
    port: int = 3002
    timeout: float = 5.0
    extra_origins: tuple[str, ...] = ()
    # Asked again and again, as the user can change it while the link runs. May raise OSError.
    plugin_setup: Callable[[], PluginSetup | None] = lambda: None
