"""The real operating system as a `Host`."""

import json
import os
import secrets
import uuid
from functools import partial
from pathlib import Path

import attrs
import filelock
import trio

from trio_bridge.link import pairing
from trio_bridge.link.files import make_private_directory, read_small
from trio_bridge.link.host import IPV4, OwnerRecord
from trio_bridge.link.state_directories import leave_pointer, owner_elsewhere, owner_lock

_OWNER_FILE = "owner.json"


class SystemHost:
    """See `Host`. The files are tiny and off the request path, so no thread is spent on them."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._owners_dir = state_dir  # As of the last try for the lock.
        self._lock: filelock.BaseFileLock | None = None

    @property
    def pid(self) -> int:
        return os.getpid()

    def new_id(self) -> str:
        return str(uuid.uuid4())

    def new_secret(self) -> str:
        return secrets.token_hex(32)

    def try_lock(self) -> bool:
        make_private_directory(self._state_dir)
        leave_pointer(self._state_dir)
        self._owners_dir = self._state_dir
        lock = owner_lock(self._state_dir)
        try:
            lock.acquire()
        except filelock.Timeout:
            return False
        except NotImplementedError as error:
            raise OSError(f"the file system of {self._state_dir} has no locks") from error
        # Each takes its own lock before it looks at the others, so two cannot both win.
        if elsewhere := owner_elsewhere(self._state_dir):
            lock.release()
            self._owners_dir = elsewhere
            return False
        self._lock = lock
        return True

    def unlock(self) -> None:
        if self._lock is not None:
            self._lock.release()
            self._lock = None

    def read_owner(self) -> OwnerRecord | None:
        try:
            members = json.loads(read_small(self._owners_dir / _OWNER_FILE))
        except (OSError, ValueError, RecursionError):
            return None
        match members:
            case {
                "pid": int(pid),
                "relay_version": int(version),
                "port": int(port),
                "secret": str(secret),
            } if 0 < port < 65536 and secret.isascii():
                return OwnerRecord(pid, version, port, secret)
            case {"pid": int(pid), "relay_version": int(version)}:
                return OwnerRecord(pid, version)
        return None

    def write_owner(self, record: OwnerRecord) -> None:
        # In place, as Windows will not replace a file that a guest has open. Half a record is no
        # JSON, so a guest that meets one just looks again.
        make_private_directory(self._state_dir)
        private = partial(os.open, mode=0o600)
        with open(self._state_dir / _OWNER_FILE, "w", encoding="ascii", opener=private) as file:
            json.dump(attrs.asdict(record), file)

    def pairing_secret(self) -> str | None:
        return pairing.read_secret(self._state_dir)

    async def listen(
        self, address: str, port: int
    ) -> tuple[trio.abc.Listener[trio.abc.Stream], int]:
        """Cancelling leaves nothing bound."""
        # trio sets SO_REUSEADDR except on Windows, where it would let two programs share a port.
        [listener] = await trio.open_tcp_listeners(port, host=address)
        return listener, listener.socket.getsockname()[1]

    async def dial(self, port: int) -> trio.abc.Stream:
        """Cancelling leaves nothing open."""
        return await trio.open_tcp_stream(IPV4, port)
