"""The link on the real operating system: files, sockets and processes."""

import os
import socket
import stat
import subprocess
import sys
from functools import partial

import pytest
import trio

from tests.link.rig import Peer, Rig
from trio_bridge.link import pairing
from trio_bridge.link.host import OwnerRecord
from trio_bridge.link.outcomes import Cause, Done
from trio_bridge.link.system import SystemHost

OWNER = """
import pathlib, sys, trio
from trio_bridge.link.election import open_link
from trio_bridge.link.settings import LinkSettings
from trio_bridge.link.system import SystemHost

async def main():
    host = SystemHost(pathlib.Path(sys.argv[1]))
    async with open_link(host, LinkSettings(int(sys.argv[2]))) as link:
        print((await link.status()).role, flush=True)
        await trio.sleep_forever()

trio.run(main)
"""


@pytest.fixture
def state(tmp_path):
    return tmp_path / "home" / "port"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


async def dial(nursery, port, **options):
    while True:
        try:
            stream = await trio.open_tcp_stream("127.0.0.1", port)
        except OSError:
            await trio.sleep(0.02)
        else:
            return await Peer.connect(nursery, stream, **options)


async def test_a_guest_relays_10_mb_and_takes_over_from_a_killed_process(nursery, state, port):
    command = [sys.executable, "-c", OWNER, str(state), str(port)]
    owner = await nursery.start(
        partial(trio.run_process, stdout=subprocess.PIPE, check=False), command
    )
    assert (await owner.stdout.receive_some()).startswith(b"owner")
    rig = Rig(nursery)
    link = (await rig.window(SystemHost(state), port=port, timeout=60)).link
    peer = await dial(nursery, port)
    await peer.greet()
    plugin = await link.attach()
    assert (await link.status()).role == "guest"

    read = rig.start(plugin.request, "read", {})
    await peer.answer("é" + "x" * 10_000_000)
    assert await read.result() == Done("é" + "x" * 10_000_000)

    write = rig.start(plugin.request, "write", {}, request_id="w")
    await peer.receive()
    owner.kill()
    assert (await write.result()).cause is Cause.OWNER_LOST
    await owner.wait()
    peer = await dial(nursery, port)
    await peer.greet()
    await peer.send(id="w", result="landed")
    assert (await link.wait_late_outcome("w")).outcome == Done("landed")
    assert (await link.status()).owner_pid == os.getpid()


async def test_a_taken_port_is_bound_once_free_and_pairing_is_obeyed(nursery, state, port):
    with socket.create_server(("127.0.0.1", port)):
        link = (await Rig(nursery).window(SystemHost(state), port=port)).link
        assert f"Port {port} on 127.0.0.1 is in use" in (await link.status()).problem
    secret = pairing.pair(state)
    assert await dial(nursery, port) == 403
    (state / "pairing").write_text("")
    assert await dial(nursery, port, path=f"/{secret}") == 403
    assert "cannot be read" in (await link.status()).problem
    await (await dial(nursery, port, path=f"/{pairing.pair(state)}")).greet()
    assert (await link.attach()).info.version == "0.17.0"


async def test_a_file_in_the_place_of_the_state_directory(nursery, state, port):
    state.parent.write_text("")
    link = (await Rig(nursery).window(SystemHost(state), port=port)).link
    await (await dial(nursery, port)).greet()
    assert (await link.attach()).info.said_hello
    assert "state directory is unusable" in (await link.status()).warnings[0]
    assert not pairing.unpair(state)


def test_the_lock_has_one_holder_and_the_files_are_private(state):
    first, second = SystemHost(state), SystemHost(state)
    assert (first.try_lock(), second.try_lock()) == (True, False)
    record = OwnerRecord(1, 1, 5000, first.new_secret())
    first.write_owner(record)
    pairing.pair(state)
    assert second.read_owner() == record
    assert record.secret not in repr(record)
    if os.name == "posix":
        for path in [state.parent, state, *state.iterdir()]:
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    first.unlock()
    assert second.try_lock()
    second.unlock()


@pytest.mark.parametrize(
    ("text", "record"),
    [
        *[(text, None) for text in ("", "{", "[]", "[" * 4000, '{"pid": "1"}')],
        ('{"pid": 7, "relay_version": 2, "socket": "new"}', OwnerRecord(7, 2)),
        ('{"pid": 7, "relay_version": 1, "port": 99999, "secret": ""}', OwnerRecord(7, 1)),
    ],
    ids=range(7),
)
def test_odd_owner_files(tmp_path, text, record):
    (tmp_path / "owner.json").write_text(text)
    assert SystemHost(tmp_path).read_owner() == record


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pairing_keeps_its_secret_until_it_is_turned_off(state, encoding):
    assert pairing.read_secret(state) is None
    secret = pairing.pair(state)
    (state / "pairing").write_bytes(f"{secret}\r\n".encode(encoding))
    assert pairing.pair(state) == secret
    assert pairing.plugin_url(5, secret) == f"ws://127.0.0.1:5/{secret}"
    assert (pairing.unpair(state), pairing.unpair(state)) == (True, False)
    assert pairing.pair(state) != secret
