"""One agent window in memory: the real bridge, and the ways in which its process can end."""

import contextvars
import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import trio
from attrs import Factory, define

from trio_bridge.calls import CallError, Failure
from trio_bridge.link.protocol import Link
from trio_bridge.remnote.journal.database import Database
from trio_bridge.settings import Settings
from trio_bridge.testing.machine import Process

if TYPE_CHECKING:
    from trio_bridge.app import Bridge


class NoAnswer(CallError):
    """The client heard nothing: it cancelled the call, or the window ended.

    `time` is when, on trio's clock. `unheard` is the result, if the call had in fact finished.
    """

    def __init__(self, message: str, time: float, unheard: Any = None) -> None:
        super().__init__(Failure.UNKNOWN, message)
        self.time = time
        self.unheard = unheard


@define(eq=False)
class Call:
    """A call in flight. `ids` are those made for it, which trace a request back to its call."""

    tool: str
    scope: trio.CancelScope = Factory(trio.CancelScope)
    ids: list[str] = Factory(list)
    ended: trio.Event = Factory(trio.Event)
    interruption: tuple[str, float] | None = None
    on_next_id: Callable[[str], None] | None = None

    def made(self, request_id: str) -> bool:
        # The journal marks a write by changing the start of its id, and may add a number to it.
        return any(made[-12:] in request_id for made in self.ids)

    def interrupt(self, why: str) -> None:
        self.interruption = self.interruption or (why, trio.current_time())
        self.scope.cancel(reason=why)


# Tasks inherit this, so it also shows which call started a task.
CURRENT_CALL: contextvars.ContextVar[Call] = contextvars.ContextVar("call")


def _traced(new_id: Callable[[], str]) -> str:
    made = new_id()
    if call := CURRENT_CALL.get(None):
        call.ids.append(made)
        if listener := call.on_next_id:
            call.on_next_id = None
            listener(made)
    return made


@define
class _TracingHost:
    _process: Process

    def new_id(self) -> str:
        return _traced(self._process.new_id)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._process, name)


class Window:
    """Made by `System.open_window`."""

    bridge: "Bridge"

    def __init__(self, process: Process) -> None:
        self.process = process
        self.calls: list[Call] = []
        self._ending: str | None = None
        self._life = trio.CancelScope()
        self._stdin_ended = trio.Event()
        self._gone = trio.Event()

    def __repr__(self) -> str:
        return f"<window {self.process.pid}>"

    @property
    def link(self) -> Link:
        return self.bridge.link

    @property
    def is_open(self) -> bool:
        return self._ending is None

    async def call(self, tool: str, /, **arguments: Any) -> Any:
        """Call a tool as an MCP client would. Gives its JSON or text, or raises `CallError`.

        Cancelling is the client's cancellation: a write that was sent stays open in the journal.
        """
        if self._ending is not None:
            await trio.lowlevel.checkpoint()
            raise CallError(Failure.NOT_SENT, f"{self._ending} Open another window.")
        call, result = Call(tool), None
        self.calls.append(call)
        token = CURRENT_CALL.set(call)
        try:
            with call.scope:
                result = await self.bridge.toolbox.call(tool, arguments)
        except CallError:
            if call.interruption is None:
                raise
        finally:
            CURRENT_CALL.reset(token)
            self.calls.remove(call)
            call.ended.set()
        if call.interruption is not None:
            raise NoAnswer(*call.interruption, result)
        return result

    def end_stdin(self) -> None:
        """Begin an orderly shutdown: calls are cancelled, and then the port is freed."""
        self._end("The window's stdin ended.")
        self._stdin_ended.set()

    def kill(self) -> None:
        """`kill -9`. Journal, lock and streams are severed first, so that no clean-up helps."""
        self.process.sever()
        self._end("The window was killed.")
        self._life.cancel(reason="killed")

    async def close(self) -> None:
        """End its stdin and wait for it to go. Cancelling stops only the waiting."""
        self.end_stdin()
        await self._gone.wait()

    async def run(
        self,
        settings: Settings,
        database: Database,
        now: Callable[[], float],
        *,
        task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
    ) -> None:
        """Be the process. Cancelling ends it as a signal would."""
        # The simulator alone has no use for the product, which is slow to import.
        from trio_bridge.app import World, open_bridge

        world = World(
            host=_TracingHost(self.process),
            database=database,
            new_id=lambda: uuid.UUID(_traced(self.process.new_id)),
            now=now,
        )
        try:
            with self._life:
                async with open_bridge(settings, world) as self.bridge:
                    task_status.started()
                    await self._stdin_ended.wait()
                    while self.calls:
                        await self.calls[0].ended.wait()
        finally:
            self._end("The window was closed.")
            self._gone.set()

    def _end(self, why: str) -> None:
        self._ending = self._ending or why
        for call in self.calls:
            call.interrupt(why)
