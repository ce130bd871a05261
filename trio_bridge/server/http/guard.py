"""Decides from a request's headers whether it may be served at all. No I/O."""

import hmac
import ipaddress
import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus

from attrs import field, frozen

_AUTHORITY = r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::[0-9]{0,5})?"
_HOST = re.compile(_AUTHORITY)
_ORIGIN = re.compile("https?://" + _AUTHORITY)

Headers = Iterable[tuple[bytes, bytes]]


class Refusal(Exception):
    """A request that is turned down unread. The reason never quotes it, so it is safe to log."""

    def __init__(
        self, status: HTTPStatus, reason: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(reason)
        self.status = status
        self.reason = reason
        self.headers = dict(headers or {})


@frozen(kw_only=True)
class Guard:
    """`names` are what this server is called, besides loopback and the address that was dialled."""

    names: frozenset[str] = frozenset()
    token: str | None = field(default=None, repr=False)

    def check_sender(self, headers: Headers, dialled: str) -> None:
        """Keep out web pages, also one whose own name has been pointed at this machine."""
        hosts = values(headers, b"host")
        if len(hosts) != 1 or not self._is_ours(_HOST, hosts[0], dialled):
            raise Refusal(
                HTTPStatus.MISDIRECTED_REQUEST,
                "The Host header does not name this server. Use its address, or start it with "
                "--allow-host NAME.",
            )
        if not all(self._is_ours(_ORIGIN, each, dialled) for each in values(headers, b"origin")):
            raise Refusal(
                HTTPStatus.FORBIDDEN,
                "The Origin header names another site, and web pages may not use this server. If "
                "that name is this server's own, start it with --allow-host NAME.",
            )

    def check_token(self, headers: Headers) -> None:
        if self.token is None:
            return
        scheme, _, given = ",".join(values(headers, b"authorization")).partition(" ")
        matches = hmac.compare_digest(given.strip(" ").encode(), self.token.encode())
        if not (matches and scheme.lower() == "bearer"):
            raise Refusal(
                HTTPStatus.UNAUTHORIZED,
                "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`, "
                "with the value of the server's TRIO_BRIDGE_TOKEN.",
                {"WWW-Authenticate": 'Bearer realm="trio-bridge"'},
            )

    def _is_ours(self, form: re.Pattern[str], value: str, dialled: str) -> bool:
        # The port is not compared: tunnels and containers change it, and it proves nothing.
        match = form.fullmatch(value.lower())
        if match is None:
            return False
        name = (match["ipv6"] or match["name"]).removesuffix(".")
        if name in self.names or name in ("localhost", dialled):
            return True
        try:
            return ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False


def values(headers: Headers, name: bytes) -> list[str]:
    return [value.decode("latin-1") for key, value in headers if key == name]
