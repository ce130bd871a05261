"""Tools that read a whole subtree."""

from typing import Annotated, Any

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.jobs import find, outline
from trio_bridge.remnote.session import Session
from trio_bridge.server.tool import About, Call, Tool
from trio_bridge.server.tools.common import MAX_NAME_LENGTH, NOTE_NAME, require_text

_MAX_COUNT = 1_000_000


@frozen(kw_only=True)
class OutlineArguments:
    rem_id: Annotated[str | None, About(NOTE_NAME, None, MAX_NAME_LENGTH)] = None
    depth: Annotated[int | None, About("Levels; all if left out.", 0, _MAX_COUNT)] = None
    cursor: Annotated[str | None, About("From the last page's last line.")] = None

    def __attrs_post_init__(self) -> None:
        if not self.cursor and not (self.rem_id or "").strip():
            raise refuse("Give remId, or the cursor of the page before.")


@frozen(kw_only=True)
class FindArguments:
    words: Annotated[str | None, About("All must occur.", None, MAX_NAME_LENGTH)] = None
    phrase: Annotated[str | None, About("Must occur as given.", None, MAX_NAME_LENGTH)] = None
    within: Annotated[str | None, About("Id, title or path.", None, MAX_NAME_LENGTH)] = None
    tag: Annotated[str | None, About("Name or id.", None, MAX_NAME_LENGTH)] = None
    cards_only: Annotated[bool, About("Only flashcards.")] = False
    links_to: Annotated[str | None, About("A note.", None, MAX_NAME_LENGTH)] = None
    changed_since: Annotated[str | None, About("A date, or like 7d.")] = None
    duplicates: Annotated[bool, About("Only repeated fronts.")] = False
    count_only: Annotated[bool, About("Only the total.")] = False
    offset: Annotated[int, About("The last nextOffset.", 0, _MAX_COUNT)] = 0

    def __attrs_post_init__(self) -> None:
        if self.words and self.phrase:
            raise refuse("Give words or phrase, not both.")
        if text := self.words or self.phrase:
            require_text("words" if self.words else "phrase", text)
        elif not (
            any((self.tag, self.links_to, self.changed_since, self.duplicates, self.count_only))
            or (self.within and self.cards_only)
        ):
            raise refuse(
                "Give words or phrase; or else tag, linksTo, changedSince, duplicates, countOnly, "
                "or within with cardsOnly."
            )


async def _read_outline(call: Call, args: OutlineArguments) -> Any:
    snapshots = call.notes.outlines

    async def work(session: Session) -> str:
        if args.cursor:
            return await outline.next_page(session, snapshots, args.cursor, args.rem_id, args.depth)
        key = call.notes.new_id().hex[-8:]
        return await outline.first_page(session, snapshots, key, args.rem_id or "", args.depth)

    return await call.notes.read(work, call.progress)


async def _find(call: Call, args: FindArguments) -> Any:
    query = find.Query(
        text=args.words or args.phrase or "",
        as_phrase=bool(args.phrase),
        within=args.within,
        tag=args.tag,
        cards_only=args.cards_only,
        links_to=args.links_to,
        changed_since=args.changed_since,
        duplicates=args.duplicates,
    )

    async def work(session: Session) -> find.Found:
        return await find.find(
            session, query, offset=args.offset, count_only=args.count_only, paused=call.notes.finds
        )

    return await call.notes.read(work, call.progress)


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_read_outline",
        title="Read a whole outline",
        description="Every note under one, however wide or deep, as lines of '- front >> back "
        "[id]'. If a page ends with 'cursor: VALUE', call again with that cursor.",
        arguments=OutlineArguments,
        run=_read_outline,
    ),
    Tool(
        name="remnote_find",
        title="Find exact matches",
        description="Only notes that really match, with paths. With within it sees every note "
        "and card back there.",
        arguments=FindArguments,
        run=_find,
    ),
)
