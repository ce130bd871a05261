"""Binds the HTTP port, before anything else is started."""

import errno
import ipaddress
import os
import socket
import sys
from contextlib import ExitStack, suppress

from attrs import frozen

# `localhost` names ::1 even on a machine without IPv6.
_NO_SUCH_ADDRESS = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)
_BACKLOG = 1024
# The most that macOS grants. Its default of 256 would be spent by a hundred clients.
_DESCRIPTORS = 10_240


class ListenError(Exception):
    """One line, with the cause and the fix."""


@frozen
class Address:
    family: socket.AddressFamily
    ip: str

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.ip).is_loopback


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def resolve(host: str) -> list[Address]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ListenError(
            f"{host} is not a known address. Give --http-host one such as 127.0.0.1."
        ) from None
    return list(dict.fromkeys(Address(family, str(where[0])) for family, *_, where in found))


def listen(addresses: list[Address], port: int) -> list[socket.socket]:
    """Bind each of the addresses that this machine has, or else none."""
    sockets = []
    with ExitStack() as on_failure:
        for address in addresses:
            try:
                # This sets SO_REUSEADDR except on Windows, where two programs could then bind.
                bound = socket.create_server(
                    (address.ip, port), family=address.family, backlog=_BACKLOG
                )
            except OSError as error:
                if error.errno not in _NO_SUCH_ADDRESS:
                    raise ListenError(_explain(error, authority(address.ip, port))) from None
            else:
                sockets.append(on_failure.enter_context(bound))
        on_failure.pop_all()
    if not sockets:
        raise ListenError(
            f"{addresses[0].ip} is not an address of this machine. Give --http-host another."
        )
    return sockets


def allow_many_sockets() -> None:
    """Raise this process's limit on descriptors, where there is one and it may be raised."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(_DESCRIPTORS, hard)
        if 0 <= soft < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _explain(error: OSError, where: str) -> str:
    if error.errno == errno.EADDRINUSE:
        return (
            f"{where} is already in use, perhaps by another `trio-bridge serve`. "
            "Stop that program, or choose another port with --http-port."
        )
    cause = os.strerror(error.errno) if error.errno else str(error)
    return f"Cannot listen on {where}: {cause}. Choose another port with --http-port."
