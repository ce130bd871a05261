"""Tools that report on the bridge itself."""

from collections.abc import Awaitable
from typing import Annotated, Any

from attrs import frozen

from trio_bridge.remnote import status
from trio_bridge.remnote.journal import history
from trio_bridge.server.tool import About, Call, Tool
from trio_bridge.server.tools.common import NoArguments


@frozen(kw_only=True)
class HistoryArguments:
    limit: Annotated[int, About("Entries to list.", 1, 200)] = 20
    before: Annotated[int | None, About("The last page's nextBefore.", 1, 2**53)] = None


async def _history(call: Call, args: HistoryArguments) -> Any:
    def recent(_: object = None) -> Awaitable[history.History]:
        return history.recent(call.notes.journal, args.limit, args.before)

    # A confined window answers nothing until it has found its notes.
    return await (call.notes.read(recent) if call.notes.confinement.key else recent())


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_status",
        title="Connection status",
        description="Whether RemNote is connected, what its plugin cannot do, and how to fix a "
        "problem. Never fails.",
        arguments=NoArguments,
        run=lambda call, _: status.status(call.notes, call.read_only),
    ),
    Tool(
        name="remnote_history",
        title="Recent writes",
        description="Recent writes from every window, with their outcomes and ids: what was "
        "changed, and what is in doubt.",
        arguments=HistoryArguments,
        run=_history,
    ),
)
