"""What a guest and the owner say to each other, and its form on the wire.

A message is two lengths, a JSON header and a body. The body is a frame of the plugin's, passed on
as it stands. A guest ignores members that it does not know. Any other change here needs a new
RELAY_VERSION.

The bundled plugin travels in members of its own. So a guest from before that plugin, which would
speak to it as to the classic one, sees no plugin and is told to restart.
"""

import json
import struct
import typing
from collections.abc import Iterator
from typing import Any, Literal, Self

import cattrs
from attrs import evolve, frozen

from trio_bridge.link import diagnosis, frames
from trio_bridge.link.outcomes import Cause, Done, LateOutcome, NotSent, Outcome, Refused, Unknown
from trio_bridge.link.protocol import Announcement, PluginInfo
from trio_bridge.link.window import View

RELAY_VERSION = 1
# A frame is measured in characters, and one can take four bytes.
MAX_MESSAGE = 4 * frames.MAX_FRAME + 1024 * 1024

_LENGTHS = struct.Struct("!II")


class RelayError(Exception):
    """The peer broke the relay's protocol."""


@frozen
class Verdict:
    """An outcome, less the plugin's own words, which go in the body."""

    kind: Literal["done", "refused", "not sent", "unknown"]
    cause: Cause = Cause.DEADLINE
    reason: str = ""


@frozen
class Forward:
    """Guest: send the body to the plugin. The owner replies with `Answer`."""

    id: str
    connection_id: str
    timeout: float
    tracked: bool


@frozen
class Answer:
    """Owner: how a request ended. With `confirm`, the guest replies with `Received`."""

    id: str
    verdict: Verdict
    confirm: bool


@frozen
class Received:
    """Guest: this answer arrived."""

    id: str


@frozen
class Cancel:
    """Guest: nobody waits for this request any more."""

    id: str


@frozen
class Hold:
    """Guest: queue this ticket if it is new, and reply with `Held` within `wait` seconds."""

    id: str
    connection_id: str
    name: str
    ticket: int
    wait: float


@frozen
class Held:
    id: str
    why_not: NotSent | None


@frozen
class Release:
    ticket: int


@frozen
class AskStatus:
    id: str


@frozen
class Status:
    id: str
    view: View
    bundled: PluginInfo | None = None

    @classmethod
    def of(cls, question: str, view: View) -> Self:
        if view.plugin and view.plugin.bundled:
            without = evolve(view, plugin=None, problem=diagnosis.TOO_OLD_FOR_BUNDLED)
            return cls(question, without, view.plugin)
        return cls(question, view)

    @property
    def whole_view(self) -> View:
        return evolve(self.view, plugin=self.bundled, problem=None) if self.bundled else self.view


@frozen
class Attached:
    """Owner: the plugin as of now. This is the first message, and it follows every change."""

    plugin: PluginInfo | None
    bundled: PluginInfo | None = None

    @classmethod
    def of(cls, plugin: PluginInfo | None) -> Self:
        return cls(None, plugin) if plugin and plugin.bundled else cls(plugin)


@frozen
class Recall:
    """Guest: send this request's late outcome, if there is one."""

    id: str


@frozen
class Late:
    id: str
    verdict: Verdict


@frozen
class Announce:
    topics: tuple[str, ...]


@frozen
class Ping:
    """Owner: send this back."""


Message = (
    (Forward | Answer | Received | Cancel)
    | (Hold | Held | Release)
    | (AskStatus | Status | Attached)
    | (Recall | Late | Announce | Ping)
)
_TYPES: dict[str, type[Message]] = {kind.__name__: kind for kind in typing.get_args(Message)}


def _exactly(value: object, kind: type) -> Any:
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    raise TypeError(f"expected {kind.__name__}")


def _strict_converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    for kind in (str, int, float, bool):
        converter.register_structure_hook(kind, _exactly)
    converter.register_structure_hook(Cause, lambda value, _: Cause(value))
    return converter


_CONVERTER = _strict_converter()


def encode(message: Message, body: bytes = b"") -> bytes:
    header = json.dumps([type(message).__name__, _CONVERTER.unstructure(message)]).encode()
    return b"".join((_LENGTHS.pack(len(header), len(body)), header, body))


def decode(buffer: bytearray) -> Iterator[tuple[Message, bytes]]:
    """Take every whole message from the front of the buffer. Raises RelayError, and only that."""
    while len(buffer) >= _LENGTHS.size:
        header_size, body_size = _LENGTHS.unpack_from(buffer)
        if header_size + body_size > MAX_MESSAGE:
            raise RelayError("a message is over the limit")
        split = _LENGTHS.size + header_size
        end = split + body_size
        if len(buffer) < end:
            return
        header, body = buffer[_LENGTHS.size : split], bytes(buffer[split:end])
        del buffer[:end]
        try:
            name, members = json.loads(header)
            message = _CONVERTER.structure(members, _TYPES[name])
        except Exception as error:  # cattrs passes on whatever a malformed member provokes.
            raise RelayError("a message is malformed") from error
        yield message, body


def pack_outcome(outcome: Outcome) -> tuple[Verdict, bytes]:
    match outcome:
        case Done(result):
            frame = outcome.frame or json.dumps({"id": "relayed", "result": result})
            return Verdict("done"), frame.encode()
        case Refused(error):
            return Verdict("refused"), error.encode(errors="surrogatepass")
        case NotSent(cause, reason):
            return Verdict("not sent", cause, reason), b""
        case Unknown(cause, reason):
            return Verdict("unknown", cause, reason), b""


def unpack_outcome(verdict: Verdict, body: bytes) -> Outcome:
    text = body_text(body)
    match verdict.kind:
        case "done":
            if isinstance(reply := frames.parse(text), frames.Reply):
                return reply.outcome
            # The owner could parse it, but how deep Python can nest depends on the caller.
            return Unknown(Cause.LIMIT, "RemNote's reply is nested too deeply. Ask for less depth.")
        case "refused":
            return Refused(text)
        case "not sent":
            return NotSent(verdict.cause, verdict.reason)
        case "unknown":
            return Unknown(verdict.cause, verdict.reason)


def body_text(body: bytes) -> str:
    try:
        return body.decode(errors="surrogatepass")
    except UnicodeDecodeError as error:
        raise RelayError("a body is not UTF-8") from error


def encode_news(news: LateOutcome | Announcement) -> bytes:
    if isinstance(news, Announcement):
        return encode(Announce(news.topics))
    verdict, body = pack_outcome(news.outcome)
    return encode(Late(news.request_id, verdict), body)
