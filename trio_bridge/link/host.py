"""All that the link asks of the operating system, so that it can also run in memory from a seed."""

from typing import Protocol

import trio
from attrs import field, frozen

IPV4 = "127.0.0.1"
IPV6 = "::1"


@frozen
class OwnerRecord:
    """How guests find the owner. Every release must keep the first two members."""

    pid: int
    relay_version: int
    port: int = 0
    secret: str = field(default="", repr=False)


class Host(Protocol):
    """One process, and the state that it shares with the other windows on its port."""

    @property
    def pid(self) -> int: ...

    def new_id(self) -> str:
        """A UUID that has never been used."""

    def new_secret(self) -> str:
        """64 hexadecimal digits that nobody can guess."""

    def try_lock(self) -> bool:
        """Take the owner's lock if it is free. Raises OSError if there can be no lock."""

    def unlock(self) -> None: ...

    def read_owner(self) -> OwnerRecord | None:
        """The last record written, which may be stale. None if it is missing or damaged."""

    def write_owner(self, record: OwnerRecord) -> None:
        """Replace the record, which may read as damaged meanwhile. Raises OSError."""

    def pairing_secret(self) -> str | None:
        """None if not paired. Raises OSError if there is a secret that cannot be read."""

    async def listen(
        self, address: str, port: int
    ) -> tuple[trio.abc.Listener[trio.abc.Stream], int]:
        """Bind a port, or any for 0, and say which. Cancelling leaves nothing bound."""

    async def dial(self, port: int) -> trio.abc.Stream:
        """Connect to a port on 127.0.0.1. Cancelling leaves nothing open."""
