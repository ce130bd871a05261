"""The relay's proof of the secret, and its messages."""

import json
import struct

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from tests.link.rig import settle
from trio_bridge.link.host import IPV4, OwnerRecord
from trio_bridge.link.outcomes import Cause, Done, NotSent, Refused, Unknown
from trio_bridge.link.relay import messages as m
from trio_bridge.link.relay.proof import prove_as_guest
from trio_bridge.link.window import View

text = st.text(st.characters(), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)
causes = st.sampled_from(Cause)
messages = st.one_of(
    st.builds(m.Forward, timeout=st.floats(allow_nan=False)),
    st.builds(m.Held, why_not=st.none() | st.builds(NotSent)),
    st.builds(m.Status, view=st.builds(View, refusals=..., plugin=..., warnings=...)),
    *map(st.builds, [m.Answer, m.Cancel, m.Release, m.Attached, m.Announce, m.Late, m.Ping]),
)


@given(st.lists(st.tuples(messages, st.binary()), max_size=4), st.integers(1, 50))
def test_messages_survive_any_slicing(sent, size):
    data = b"".join(m.encode(*pair) for pair in sent)
    buffer, received = bytearray(), []
    for start in range(0, len(data), size):
        buffer += data[start : start + size]
        received += m.decode(buffer)
    assert (received, buffer) == (sent, b"")


@given(
    st.builds(Done, values)
    | st.builds(Refused, text)
    | st.builds(NotSent, causes, text)
    | st.builds(Unknown, causes, text)
)
def test_outcomes_cross_unchanged(outcome):
    assert m.unpack_outcome(*m.pack_outcome(outcome)) == outcome


def framed(header):
    return bytearray(struct.pack("!II", len(header), 0) + header)


@given(st.binary() | values.map(lambda value: json.dumps(["Cancel", {"id": [value]}]).encode()))
def test_a_malformed_header_raises_only_relay_error(header):
    with pytest.raises(m.RelayError):
        list(m.decode(framed(header)))


def test_an_oversized_message_is_refused_from_its_first_bytes():
    with pytest.raises(m.RelayError, match="limit"):
        list(m.decode(bytearray(struct.pack("!II", 1, m.MAX_MESSAGE))))


async def read_to_end(stream):
    return b"".join([data async for data in stream])


@pytest.mark.parametrize("attempt", ["silence", "guess", "reflection"])
async def test_without_the_secret_the_relay_gives_nothing(autojump_clock, rig, attempt):
    owner = await rig.window()
    record = rig.machine.owner_record
    stream = await rig.machine.host().dial(record.port)
    if attempt != "silence":
        await stream.send_all(bytes(32))
        reply = await stream.receive_some()
        assert record.secret.encode() not in reply
        assert bytes.fromhex(record.secret) not in reply
        proof = reply[32:] if attempt == "reflection" else bytes(32)
        await stream.send_all(proof + m.encode(m.AskStatus("q")))
    assert await read_to_end(stream) == b""
    assert (await owner.link.status()).windows == 1


async def test_without_the_secret_nothing_can_pose_as_the_owner(autojump_clock, rig):
    impostor = rig.machine.host()
    impostor.try_lock()
    listener, port = await impostor.listen(IPV4, 0)
    rig.machine.owner_record = OwnerRecord(1, m.RELAY_VERSION, port, "secret")
    opening = rig.start(rig.window)
    stream = await listener.accept()
    await stream.send_all(bytes(64) + m.encode(m.Attached(None)))
    assert len(await read_to_end(stream)) == 32  # The guest's nonce, and no proof.
    assert (await (await opening.result()).link.status()).role == "waiting"


@pytest.mark.parametrize(
    "data",
    [framed(b"{"), m.encode(m.Attached(None)), m.encode(m.Forward("a", "b", 1, False), b"\xff")],
)
async def test_a_guest_that_breaks_the_protocol_loses_only_its_own_connection(
    autojump_clock, rig, data
):
    _, guest = await rig.window(), await rig.window()
    record, process = rig.machine.owner_record, rig.machine.host()
    stream = await process.dial(record.port)
    await prove_as_guest(stream, record.secret, process.new_secret())
    await stream.send_all(data)
    await read_to_end(stream)
    assert (await guest.link.status()).windows == 2


async def test_abandoned_requests_and_locks_leave_nothing_at_the_owner(autojump_clock, rig):
    _, guest = await rig.window(), await rig.window()
    rig.start((await rig.plugin()).closed)
    plugin = await guest.link.attach()
    tasks = trio.lowlevel.current_statistics().tasks_living
    async with plugin.hold("tag", 1):
        for _ in range(100):
            with trio.move_on_after(0.01):
                await plugin.request("read", {}, timeout=1000)
            with trio.move_on_after(0.01):
                async with plugin.hold("tag", 1000):
                    pytest.fail("the lock was held twice")
    await settle()
    assert trio.lowlevel.current_statistics().tasks_living == tasks
