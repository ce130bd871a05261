"""Tools that report on the bridge itself. They need no plugin."""

from typing import Annotated, Any

from attrs import frozen

from trio_bridge.remnote import status
from trio_bridge.remnote.journal import history
from trio_bridge.server.tool import About, Tool
from trio_bridge.server.tools.common import NoArguments


@frozen(kw_only=True)
class HistoryArguments:
    limit: Annotated[int, About("Entries to list.", 1, 200)] = 20
    before: Annotated[int | None, About("The last page's nextBefore.", 1, 2**53)] = None


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_status",
        title="Connection status",
        description="Whether RemNote is connected, what its plugin cannot do, and how to fix a "
        "problem. Never fails.",
        arguments=NoArguments,
        run=lambda call, _: status.status(call.notes.link, call.read_only),
    ),
    Tool(
        name="remnote_history",
        title="Recent writes",
        description="Recent writes from every window, with their outcomes and ids: what was "
        "changed, and what is in doubt.",
        arguments=HistoryArguments,
        run=lambda call, args: history.recent(call.notes.journal, args.limit, args.before),
    ),
)
