"""Tools that search and read."""

from typing import Annotated, Any, Literal

from attrs import Factory, frozen

from trio_bridge.calls import MAX_CALL_SECONDS, refuse
from trio_bridge.remnote.models import ContentMode, Detail, View
from trio_bridge.remnote.notes import search, table_queries
from trio_bridge.remnote.notes.reads import list_children, read_note, read_table
from trio_bridge.remnote.session import Session
from trio_bridge.server.tool import About, Tool
from trio_bridge.server.tools.common import (
    MAX_NAME_LENGTH,
    AncestorDepth,
    Cursor,
    Limit,
    Note,
    reads,
    require_text,
)

_MODE = About("structured gives the children's ids.")
_Detail = Annotated[Detail, About("compact omits tags and aliases.")]
_Depth = Annotated[int, About("Levels of children.", 0, 10)]
_ChildLimit = Annotated[int, About("Children per note.", 1, 500)]
_MaxLength = Annotated[int, About("Characters of content.", 100, 200_000)]


@frozen(kw_only=True)
class _ViewArguments:
    content_mode: Annotated[ContentMode | None, _MODE] = None
    view: _Detail = "standard"
    ancestor_depth: AncestorDepth = 0
    depth: _Depth = 1
    child_limit: _ChildLimit = 20
    max_content_length: _MaxLength = 3000

    def as_view(self, default_mode: ContentMode = "none") -> View:
        return View(
            mode=self.content_mode or default_mode,
            detail=self.view,
            ancestor_depth=self.ancestor_depth,
            depth=self.depth,
            child_limit=self.child_limit,
            max_length=self.max_content_length,
        )


@frozen(kw_only=True)
class SearchArguments(_ViewArguments):
    query: Annotated[str, About("Words to look for.", 1, MAX_NAME_LENGTH)]
    limit: Limit = 50
    include_content: Annotated[bool | None, About("Add children as Markdown.")] = None
    parent_rem_id: Annotated[str | None, About("Search only under this note.")] = None
    cursor: Cursor = None

    def __attrs_post_init__(self) -> None:
        require_text("query", self.query)
        if self.content_mode and self.include_content is (self.content_mode == "none"):
            raise refuse("includeContent and contentMode disagree. Give only one of them.")


async def _search(session: Session, args: SearchArguments) -> Any:
    return await search.search(
        session,
        args.query,
        within=args.parent_rem_id or None,
        limit=args.limit,
        cursor=args.cursor or None,
        view=args.as_view("markdown" if args.include_content else "none"),
    )


@frozen(kw_only=True)
class SearchByTagArguments(_ViewArguments):
    tag_rem_id: Annotated[str, About("The tag's id or name.", 1, MAX_NAME_LENGTH)]
    result_mode: Annotated[
        Literal["context", "tagged"], About("The documents around the notes, or the notes.")
    ] = "context"
    limit: Limit = 50
    cursor: Cursor = None
    timeout_ms: Annotated[int | None, About("A longer deadline.", 1, 60_000)] = None


async def _search_by_tag(session: Session, args: SearchByTagArguments) -> Any:
    # The call as a whole must still answer before clients give up on it.
    timeout = min(args.timeout_ms / 1000, MAX_CALL_SECONDS - 2) if args.timeout_ms else None
    return await search.search_by_tag(
        session,
        args.tag_rem_id,
        result_mode=args.result_mode,
        limit=args.limit,
        cursor=args.cursor or None,
        view=args.as_view(),
        timeout=timeout,
    )


@frozen(kw_only=True)
class ReadNoteArguments(_ViewArguments):
    rem_id: Note
    depth: _Depth = 5
    content_mode: Annotated[ContentMode, _MODE] = "markdown"
    child_limit: _ChildLimit = 100
    max_content_length: _MaxLength = 100_000


async def _read_note(session: Session, args: ReadNoteArguments) -> Any:
    return await read_note(session, args.rem_id, args.as_view())


@frozen(kw_only=True)
class ListChildrenArguments:
    parent_rem_id: Note
    limit: Limit = 50
    cursor: Cursor = None
    view: _Detail = "compact"
    ancestor_depth: AncestorDepth = 0


async def _list_children(session: Session, args: ListChildrenArguments) -> Any:
    return await list_children(
        session,
        args.parent_rem_id,
        limit=args.limit,
        cursor=args.cursor or None,
        detail=args.view,
        ancestor_depth=args.ancestor_depth,
    )


@frozen(kw_only=True)
class ReadTableArguments:
    table_rem_id: Annotated[str | None, About("Id or path.")] = None
    table_title: Annotated[str | None, About("Title, in place of tableRemId.")] = None
    limit: Limit = 50
    offset: Annotated[int, About("Rows to skip.", 0)] = 0
    property_filter: Annotated[tuple[str, ...], About("Names of the columns to keep.")] = ()
    where: Annotated[dict[str, str], About("Like {Year: '>=1990'}.")] = Factory(dict)
    view: Annotated[Literal["standard", "compact"], About("compact: by column name.")] = "standard"

    def __attrs_post_init__(self) -> None:
        if bool(self.table_rem_id) == bool(self.table_title):
            raise refuse("Give exactly one of tableRemId and tableTitle.")


async def _read_table(session: Session, args: ReadTableArguments) -> Any:
    if args.where or args.view == "compact":
        return await table_queries.query(
            session,
            args.table_rem_id or args.table_title or "",
            where=args.where,
            compact=args.view == "compact",
            limit=args.limit,
            offset=args.offset,
            columns=args.property_filter,
        )
    return await read_table(
        session,
        table=args.table_rem_id or None,
        title=args.table_title or None,
        limit=args.limit,
        offset=args.offset,
        columns=args.property_filter,
    )


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_search",
        title="Search notes",
        description="RemNote's own search: any word may match, and new notes show late. "
        "remnote_find is exact.",
        arguments=SearchArguments,
        run=reads(_search),
    ),
    Tool(
        name="remnote_search_by_tag",
        title="Search by tag",
        description="List the notes that carry a tag.",
        arguments=SearchByTagArguments,
        run=reads(_search_by_tag),
    ),
    Tool(
        name="remnote_read_note",
        title="Read a note",
        description="Read a note with its tags and children. For a large subtree use "
        "remnote_read_outline.",
        arguments=ReadNoteArguments,
        run=reads(_read_note),
        unsupported={"includeMediaMetadata": "The bridge does not read media. Leave it out."},
    ),
    Tool(
        name="remnote_list_children",
        title="List children",
        description="Page through a note's direct children.",
        arguments=ListChildrenArguments,
        run=reads(_list_children),
    ),
    Tool(
        name="remnote_read_table",
        title="Read a table",
        description="Read a table's columns and rows.",
        arguments=ReadTableArguments,
        run=reads(_read_table),
    ),
)
