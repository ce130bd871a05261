"""Tools that sum up a subtree, or all the notes."""

from typing import Annotated, Any

from attrs import frozen

from trio_bridge.remnote.jobs import cards, overview
from trio_bridge.remnote.jobs.find import MAX_RESULTS
from trio_bridge.remnote.session import Session
from trio_bridge.server.tool import About, Call, Tool
from trio_bridge.server.tools.common import MAX_NAME_LENGTH

Within = Annotated[str | None, About("Id, title or path.", None, MAX_NAME_LENGTH)]


@frozen(kw_only=True)
class OverviewArguments:
    within: Within = None
    offset: Annotated[int, About("Lines to skip.", 0)] = 0


@frozen(kw_only=True)
class CardsArguments:
    within: Within = None
    show: Annotated[cards.Show, About("Worst first.")] = "due"
    limit: Annotated[int, About("How many.", 0, MAX_RESULTS)] = 20


async def _overview(call: Call, args: OverviewArguments) -> Any:
    async def work(session: Session) -> str:
        return await overview.overview(session, call.notes.overviews, args.within, args.offset)

    return await call.notes.read(work, call.progress)


async def _cards(call: Call, args: CardsArguments) -> Any:
    async def work(session: Session) -> cards.Cards:
        return await cards.cards(session, call.notes.cards, args.within, args.show, args.limit)

    return await call.notes.read(work, call.progress)


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_overview",
        title="Overview of the notes",
        description="Top-level notes, or within's children, with sizes.",
        arguments=OverviewArguments,
        run=_overview,
    ),
    Tool(
        name="remnote_cards",
        title="List cards to review",
        description="Flashcard totals, then cards with lapses, grades and due dates.",
        arguments=CardsArguments,
        run=_cards,
    ),
)
