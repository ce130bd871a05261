"""The real operating system as a `Host`."""

import json
import os
import secrets
import uuid
from pathlib import Path

import attrs
import filelock
import trio

from trio_bridge.link import pairing
from trio_bridge.link.files import make_private_directory, read_small, write_private
from trio_bridge.link.host import IPV4, OwnerRecord


class SystemHost:
    """See `Host`. The files are tiny and off the request path, so no thread is spent on them."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._owner_file = state_dir / "owner.json"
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
        lock = filelock.FileLock(self._state_dir / "owner.lock", mode=0o600, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            return False
        except NotImplementedError as error:
            raise OSError(f"the file system of {self._state_dir} has no locks") from error
        self._lock = lock
        return True

    def unlock(self) -> None:
        if self._lock is not None:
            self._lock.release()
            self._lock = None

    def read_owner(self) -> OwnerRecord | None:
        try:
            members = json.loads(read_small(self._owner_file))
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
        write_private(self._owner_file, json.dumps(attrs.asdict(record)))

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
