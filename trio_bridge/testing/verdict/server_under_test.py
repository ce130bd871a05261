"""The server on trial. Once it has ended it is started again, as a client would do.

Cancelling a method leaves the process to the nursery, whose own cancellation kills it.
"""

from contextlib import suppress

import trio

from trio_bridge.testing.chaos.history import Call, Check, History, Remark
from trio_bridge.testing.verdict.checks import CannotJudge
from trio_bridge.testing.verdict.client import GONE, Command, Message, free_port, start
from trio_bridge.testing.verdict.faulty_plugin import FaultyPlugin
from trio_bridge.testing.verdict.watched_process import MAX_QUOTED_CHARACTERS, WatchedProcess

START_SECONDS = 20
EXIT_SECONDS = 4
# For a child to follow its parent, and for the last of their output to be read.
AFTERMATH_SECONDS = 2
_LOOK_SECONDS = 0.25


class ServerUnderTest:
    def __init__(
        self,
        command: Command,
        home: str,
        history: History,
        saboteur: FaultyPlugin,
        nursery: trio.Nursery,
    ) -> None:
        self.port = free_port()
        self.schemas: dict[str, object] | None = None  # Of each tool, once it has listed them.
        self.exits = 0  # How often it has left by itself at the end of stdin.
        self._command, self._home = command, home
        self._history, self._saboteur, self._nursery = history, saboteur, nursery
        self._life: WatchedProcess | None = None
        self._starting = trio.Lock()

    async def up(self) -> WatchedProcess:
        """The running process. Raises `CannotJudge` if there is none and none will start."""
        async with self._starting:
            if self._life and self._life.process.returncode is not None:
                await self._life.gone.wait()
                self._life = None
            if self._life is None:
                life: WatchedProcess = await self._nursery.start(self._keep)
                await self._greet(life)
                self._life = life
                await self._saboteur.connect()
            return self._life

    async def dismiss(self, check: Check, *calls: Call) -> None:
        """End its stdin, and see it go."""
        life = await self.up()
        life.family.living()
        life.dismissed = True
        self._history.add(Remark("log", life.process.pid, "its stdin ends"))
        await life.end_stdin()
        life.patience.relative_deadline = EXIT_SECONDS
        await life.gone.wait()
        if life.patience.cancelled_caught:
            message = f"it was still running {EXIT_SECONDS} s after its stdin ended"
            self._history.violate(check, message, *calls)
            return
        self.exits += 1
        if life.left_behind:
            self._history.violate("children", f"it left {', '.join(life.left_behind)} running")

    async def _keep(self, task_status: trio.TaskStatus[WatchedProcess]) -> None:
        try:
            process = await start(self._command, self.port, {"TRIO_BRIDGE_HOME": self._home})
        except OSError as error:
            raise CannotJudge(
                f"Cannot start {error.filename or 'the command'}: {error.strerror}. "
                "Give a program and its arguments; no shell reads them."
            ) from None
        life, ending = WatchedProcess(process, self.port, self._history), "killed"
        self._history.places[process.pid] = 0
        self._history.add(Remark("window", process.pid, "opened"))
        async with life.running():
            task_status.started(life)
            with life.patience:
                while process.returncode is None:
                    life.family.living()  # No event tells of a new child.
                    with trio.move_on_after(_LOOK_SECONDS):
                        await process.wait()
                ending = f"{'exited' if life.dismissed else 'crashed'}, code {process.returncode}"
            self._history.add(Remark("window", process.pid, ending))
            if process.returncode is not None:
                await self._see_off(life)
        life.gone.set()

    async def _see_off(self, life: WatchedProcess) -> None:
        ended, traps = trio.current_time(), self._saboteur.sprung[-1:]
        with trio.move_on_after(AFTERMATH_SECONDS):
            await life.drained.wait()
            while life.dismissed and life.family.living():  # noqa: ASYNC110 - they are not ours
                await trio.sleep(_LOOK_SECONDS)
        life.left_behind = life.family.names()
        if life is self._life and not life.dismissed:
            when = "".join(f", {ended - t.time:.2f} s after {t}" for t in traps)
            message = f"it exited with code {life.process.returncode}{when}{life.last_words()}"
            self._history.violate("crashes", message, *(t.call for t in traps if t.call))

    async def _greet(self, life: WatchedProcess) -> None:
        with trio.move_on_after(START_SECONDS):
            with suppress(*GONE):
                _result_of("initialize", await life.initialize())
                if self.schemas is None:
                    self.schemas = await _list_tools(life)
                return
            await life.gone.wait()
        code = life.process.returncode
        how = f"was silent for {START_SECONDS} s" if code is None else f"exited with code {code}"
        raise CannotJudge(
            f"The command {how} and did not start an MCP session. "
            f"It must serve MCP on stdin and stdout.{life.last_words()}"
        )


async def _list_tools(life: WatchedProcess) -> dict[str, object]:
    schemas: dict[str, object] = {}
    params: Message | None = {}
    while params is not None:
        page = _result_of("tools/list", await life.request("tools/list", params))
        for tool in page["tools"] if isinstance(page.get("tools"), list) else ():
            match tool:
                case {"name": str(name)}:
                    schemas[name] = tool.get("inputSchema")
        params = {"cursor": page["nextCursor"]} if page.get("nextCursor") else None
    return schemas


def _result_of(method: str, reply: Message) -> Message:
    if isinstance(result := reply.get("result"), dict):
        return result
    said = str(reply.get("error", result))[:MAX_QUOTED_CHARACTERS]
    raise CannotJudge(f"The command must offer MCP tools, but it answered {method} with {said}.")
