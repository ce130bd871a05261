"""Both sides of a plugin under test: RemNote's front desk, and a bridge that a test plays."""

import json
import math
from contextlib import suppress
from functools import partial
from itertools import count

import trio
from attrs import define, field
from trio_websocket import ConnectionClosed, serve_websocket

from tests.support.processes import PATIENCE
from trio_bridge.link.file_server import FileServer
from trio_bridge.testing.model import KnowledgeBase, RemNote

LIMITS = {"budgetMs": 60_000, "callLimitMs": 60_000, "maxChars": 1_000_000}


@define
class Hold:
    method: str
    args: dict
    arrived: trio.Event = field(factory=trio.Event)
    released: trio.Event = field(factory=trio.Event)

    async def wait(self):
        with trio.fail_after(PATIENCE):
            await self.arrived.wait()

    def release(self):
        self.released.set()


class Front:
    """Takes calls to the simulated RemNote. `canned` has replies, by method, to give instead."""

    def __init__(self):
        self.remnote = RemNote(KnowledgeBase.sample())
        self.notes = self.remnote.notes
        self.calls = []
        self.canned = {}
        self._holds = []

    def hold(self, method, **args):
        """Keep back the next such call, which is made once it is released."""
        self._holds.append(hold := Hold(method, args))
        return hold

    async def ask(self, method, args):
        self.calls.append((method, args))
        for hold in self._holds:
            if hold.method == method and hold.args.items() <= args.items():
                self._holds.remove(hold)
                hold.arrived.set()
                await hold.released.wait()
                break
        return self.canned[method] if method in self.canned else self.remnote.answer(method, args)

    def title(self, note_id):
        return self.notes.notes[note_id].title

    def asked(self):
        """The notes that calls have named, in order."""
        return [args["remId"] for _, args in self.calls if "remId" in args]


class Line:
    """The bridge's end of one connection."""

    def __init__(self, socket, request):
        self.socket, self.path, self.headers = socket, request.path, dict(request.headers)
        self.began = trio.current_time()
        self._ids = (f"r{number}" for number in count())

    async def send(self, **frame):
        await self.socket.send_message(json.dumps(frame))

    async def receive(self):
        with trio.fail_after(PATIENCE):
            return json.loads(await self.socket.get_message())

    async def welcome(self):
        self.hello = await self.receive()
        await self.send(type="welcome", protocol=1)
        return self

    async def begin(self, *calls, **limits):
        id_ = next(self._ids)
        await self.send(id=id_, action="relay.run", payload={"calls": calls, **LIMITS, **limits})
        return id_

    async def result(self, id_):
        """The next frame must be this request's reply."""
        reply = await self.receive()
        assert reply.keys() == {"id", "result"} and reply["id"] == id_, reply
        return reply["result"]

    async def run(self, *calls, **limits):
        return await self.result(await self.begin(*calls, **limits))

    async def quiet(self):
        """Once this returns, the plugin has read all that was sent, and had nothing to say."""
        await self.send(type="ping")
        assert await self.receive() == {"type": "pong"}

    async def until_closed(self):
        frames = []
        with suppress(ConnectionClosed):
            while True:
                frames.append(await self.receive())
        return frames


class Bridge:
    @classmethod
    async def open(cls, nursery):
        self = cls()
        self._arrivals, self._lines = trio.open_memory_channel(math.inf)
        server = await nursery.start(serve_websocket, self._serve, "127.0.0.1", 0, None)
        self.port = server.port
        self.url = f"ws://127.0.0.1:{self.port}"
        return self

    async def _serve(self, request):
        self._arrivals.send_nowait(Line(await request.accept(), request))
        await trio.sleep_forever()

    async def accept(self):
        with trio.fail_after(PATIENCE):
            return await self._lines.receive()

    async def welcome(self):
        return await (await self.accept()).welcome()

    async def stays_undialled(self, seconds):
        with trio.move_on_after(seconds):
            await self._lines.receive()
            return False
        return True


async def serve_files(nursery, server: FileServer):
    """Gives the address to load a plugin from."""
    [listener] = await nursery.start(partial(trio.serve_tcp, server.serve, 0, host="127.0.0.1"))
    return f"http://localhost:{listener.socket.getsockname()[1]}/"


def read(note_id, **more):
    return {"method": "rem.findOne", "args": {"remId": note_id}, "pick": ["_id"], **more}


def write(note_id, text="New"):
    return {"method": "rem.setText", "args": {"remId": note_id, "text": [text]}}


def outcome(result):
    """How many calls ended well, and why the list stopped."""
    assert result.keys() == {"answers", "stopped"}
    if stopped := result["stopped"]:
        assert isinstance(stopped["message"], str) and stopped["message"]
    return len(result["answers"]), stopped and stopped["reason"]
