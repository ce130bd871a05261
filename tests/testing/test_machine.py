"""The machine in memory behaves as a real one does."""

import pytest
import trio
import trio.testing

from trio_bridge.link.host import IPV4
from trio_bridge.testing.loopback import BUFFER_BYTES
from trio_bridge.testing.machine import Machine


async def connected(machine=None):
    machine = machine or Machine()
    process = machine.host()
    listener, _ = await process.listen(IPV4, machine.port)
    return process, await machine.dial(), await listener.accept()


async def test_streams_keep_trios_contract():
    async def pair():
        return (await connected())[1:]

    async def clogged_pair():
        streams = await pair()
        for stream in streams:
            await stream.send_all(bytes(BUFFER_BYTES))
        return streams

    await trio.testing.check_two_way_stream(pair, clogged_pair)


async def test_severing_frees_the_lock_and_port_and_silences_the_process():
    machine = Machine()
    process, client, server = await connected(machine)
    assert (process.try_lock(), machine.host().try_lock()) == (True, False)
    assert (machine.owner, machine.listener_pid) == (process, process.pid)
    await server.send_all(b"before")
    process.sever()
    with pytest.raises(trio.BrokenResourceError):
        await server.send_all(b"after")
    assert [data async for data in client] == [b"before"]
    assert (process.try_lock(), machine.owner, machine.open_streams) == (False, None, 1)
    with pytest.raises(ConnectionRefusedError):
        await machine.dial()
    with pytest.raises(OSError, match="dead"):
        await process.listen(IPV4, machine.port)


async def test_a_frozen_process_accepts_connections_and_does_nothing(autojump_clock):
    machine = Machine()
    process, client, server = await connected(machine)
    process.freeze()
    await machine.dial()
    await server.aclose()
    with pytest.raises(trio.TooSlowError), trio.fail_after(60):
        await client.receive_some()
    process.thaw()
    assert await client.receive_some() == b""


async def test_a_reset_is_an_error_and_not_an_end():
    _, client, server = await connected()
    client.reset()
    with pytest.raises(trio.BrokenResourceError):
        await server.receive_some()


def test_the_seed_decides_ids_and_secrets():
    def draw(seed):
        machine = Machine(seed)
        return [(host.new_id(), host.new_secret()) for host in (machine.host(), machine.host())]

    assert draw(1) == draw(1) != draw(2)
    assert len(set(draw(1))) == 2
