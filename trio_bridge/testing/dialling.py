"""Where the plugin dials, and how long it waits between tries."""

import ipaddress
import math
import random
from collections.abc import Awaitable, Callable
from urllib.parse import quote, urlsplit

import trio
from attrs import frozen

Dial = Callable[[], Awaitable[trio.abc.Stream]]

BURST_SECONDS = (1, 2, 4, 8, 16, 30, 30, 30, 30, 30)
BURST_JITTER = 0.3
STANDBY_SECONDS = (600, 660)
BUNDLED_SECONDS = (0.25, 0.5, 1, 2, 3)


@frozen
class Endpoint:
    """A way to open a stream, and the `Host` and path to ask it for."""

    dial: Dial
    host: str = "127.0.0.1:3002"
    path: str = "/"


def parse_url(url: str) -> Endpoint:
    """Raises ValueError unless `url` is a `ws://` URL on this machine."""
    example = "such as ws://127.0.0.1:3002"
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, 80 if parts.port is None else parts.port
    except ValueError as error:
        raise ValueError(f"{url!r} is not a URL {example}: {error}.") from None
    if parts.scheme != "ws" or not host or not port or "@" in parts.netloc:
        raise ValueError(f"{url!r} is not a URL {example}.")
    # No name is looked up, so no resolver can point the faults at another machine.
    addresses = ("127.0.0.1", "::1") if host == "localhost" else (host,)
    if not all(map(_is_loopback, addresses)):
        raise ValueError(f"{host!r} is not loopback. Use 127.0.0.1, [::1] or localhost.")

    async def dial() -> trio.abc.Stream:
        try:
            return await trio.open_tcp_stream(addresses[0], port)
        except OSError:
            if len(addresses) == 1:
                raise
        return await trio.open_tcp_stream(addresses[1], port)

    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return Endpoint(dial, parts.netloc, quote(path, safe="%/?&=:@!$'()*+,;", errors="replace"))


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback and "%" not in address
    except ValueError:
        return False


class Backoff:
    """A burst of retries, and then standby or, on old versions, a full stop."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._retries = 0

    @property
    def burst_is_over(self) -> bool:
        return self._retries > len(BURST_SECONDS)

    def reset(self) -> None:
        self._retries = 0

    def next_bundled_delay(self) -> float:
        """The bundled plugin never gives up, and never waits long."""
        self._retries += 1
        return BUNDLED_SECONDS[min(self._retries, len(BUNDLED_SECONDS)) - 1]

    def next_delay(self, *, standby: bool) -> float:
        self._retries += 1
        if not self.burst_is_over:
            return BURST_SECONDS[self._retries - 1] * (1 + self._chance.uniform(0, BURST_JITTER))
        return self._chance.uniform(*STANDBY_SECONDS) if standby else math.inf
