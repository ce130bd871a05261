"""Who may connect to the plugin's port, and a record of who was turned away."""

import logging
import re
from collections.abc import Iterable

import attrs

from trio_bridge.link.host import Host
from trio_bridge.link.pairing import path_has_secret
from trio_bridge.link.protocol import Refusal

logger = logging.getLogger(__name__)

MAX_REFUSAL_REASONS = 16

_REMNOTE_ORIGINS = ("null", "https://www.remnoteplugins.com", "https://www.remnote.com")
_LOOPBACK_ORIGIN = re.compile(r"https?://(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]{1,5})?")
_PLAIN_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]{0,30}://[a-z0-9.:\[\]_-]{0,100}")

SECOND_WINDOW = Refusal(
    "A second plugin was refused while the first was still answering.",
    "Close the other RemNote window or tab, or turn the plugin off there.",
)
_BUNDLED_KEPT_OUT = Refusal(
    "The bundled plugin was refused because the classic one (Automation Bridge) was attached.",
    "To use the bundled plugin, switch off Automation Bridge in RemNote's Settings > Plugins.",
)
_CLASSIC_KEPT_OUT = Refusal(
    "The classic plugin (Automation Bridge) was refused because the bundled one was attached.",
    "Switch off Automation Bridge in RemNote's Settings > Plugins, so that it cannot get in first.",
)
_UNPAIRED = Refusal(
    "A connection was refused because it did not use the paired URL.",
    "Run `trio-bridge pair` and paste the URL into the plugin's settings, "
    "or stop pairing with `trio-bridge pair --off`.",
)


def check_origin(headers: Iterable[tuple[bytes, bytes]], extra: Iterable[str]) -> Refusal | None:
    allowed = [*_REMNOTE_ORIGINS, *(origin.lower().rstrip("/") for origin in extra)]
    for origin in (value.decode("latin-1").lower() for name, value in headers if name == b"origin"):
        if origin not in allowed and not _LOOPBACK_ORIGIN.fullmatch(origin):
            # A stranger wrote this, and an agent will read it.
            shown = origin if _PLAIN_ORIGIN.fullmatch(origin) else "(malformed)"
            return Refusal(
                f"A connection was refused because its origin {shown} is not allowed.",
                "If that is your RemNote, admit it with --allow-origin. If not, do nothing.",
            )
    return None


def check_pairing(path: str, host: Host) -> Refusal | None:
    """The secret is read each time, so that running servers obey `trio-bridge pair` at once."""
    try:
        secret = host.pairing_secret()
    except OSError as error:
        return Refusal(
            f"A connection was refused because the pairing secret cannot be read ({error}).",
            "Run `trio-bridge pair` for a new URL, or `trio-bridge pair --off`.",
        )
    return None if secret is None or path_has_secret(path, secret) else _UNPAIRED


def second_plugin(path: str, bundled_is_attached: bool) -> Refusal:
    """It is refused before its hello, so the bundled plugin names itself in its URL too."""
    bundled_is_refused = "plugin=bundled" in path.partition("?")[2].split("&")
    if bundled_is_refused == bundled_is_attached:
        return SECOND_WINDOW
    return _BUNDLED_KEPT_OUT if bundled_is_refused else _CLASSIC_KEPT_OUT


class Refusals:
    """The most recent reasons, each with its count."""

    def __init__(self) -> None:
        self._by_reason: dict[str, Refusal] = {}

    def add(self, refusal: Refusal) -> None:
        if earlier := self._by_reason.pop(refusal.reason, None):
            refusal = attrs.evolve(refusal, count=earlier.count + 1)
        else:
            logger.warning("%s %s", refusal.reason, refusal.fix)
        self._by_reason[refusal.reason] = refusal
        if len(self._by_reason) > MAX_REFUSAL_REASONS:
            del self._by_reason[next(iter(self._by_reason))]

    def all(self) -> tuple[Refusal, ...]:
        return tuple(self._by_reason.values())
