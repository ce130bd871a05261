"""Both ends of the relay prove that they know the owner file's secret, without sending it.

    guest -> owner    the guest's nonce
    owner -> guest    the owner's nonce, HMAC(secret, "owner" + both nonces)
    guest -> owner    HMAC(secret, "guest" + both nonces)

Fresh nonces stop a replay, and the labels stop a proof from being sent back to its maker. Every
part has a fixed size, so a stranger gets nothing parsed and next to nothing buffered.
"""

import hmac

import trio

from trio_bridge.link.relay.messages import RELAY_VERSION, RelayError

_SIZE = 32


async def prove_as_guest(stream: trio.abc.Stream, secret: str, nonce: str) -> None:
    """Raises RelayError if the peer is not the owner. Cancelling leaves the stream unusable."""
    ours = bytes.fromhex(nonce)
    await stream.send_all(ours)
    nonces = ours + await _receive_part(stream)
    await _check(stream, _proof(secret, b"owner", nonces))
    await stream.send_all(_proof(secret, b"guest", nonces))


async def prove_as_owner(stream: trio.abc.Stream, secret: str, nonce: str) -> None:
    """Raises RelayError if the peer is no guest. Cancelling leaves the stream unusable."""
    ours = bytes.fromhex(nonce)
    nonces = await _receive_part(stream) + ours
    await stream.send_all(ours + _proof(secret, b"owner", nonces))
    await _check(stream, _proof(secret, b"guest", nonces))


def _proof(secret: str, side: bytes, nonces: bytes) -> bytes:
    return hmac.digest(secret.encode(), b"%d %b %b" % (RELAY_VERSION, side, nonces), "sha256")


async def _check(stream: trio.abc.Stream, expected: bytes) -> None:
    if not hmac.compare_digest(await _receive_part(stream), expected):
        raise RelayError("the peer does not know the secret")


async def _receive_part(stream: trio.abc.Stream) -> bytes:
    part = b""
    while len(part) < _SIZE:
        if not (data := await stream.receive_some(_SIZE - len(part))):
            raise RelayError("the peer hung up before its proof")
        part += data
    return part
