"""Tools that make notes and change their text or tags."""

from typing import Annotated, Any, Literal

from attrs import frozen

from trio_bridge.calls import refuse
from trio_bridge.remnote.notes import alias_names, replacement, tag_names, text_writes
from trio_bridge.remnote.session import Session, Write
from trio_bridge.server.tool import About, Tool
from trio_bridge.server.tools.common import (
    NOTE_NAME,
    Aliases,
    DryRun,
    Note,
    NoteId,
    OldTagNames,
    Position,
    Sibling,
    TagIds,
    TagNames,
    WriteArguments,
    check_sibling,
    clean_text,
    require_text,
    writes,
)

_CONTENT = About("Markdown: a note a line, nested by indent; 'Q >> A' is a card.")


def _check_title(title: str | None) -> None:
    if title is not None:
        require_text("title", title)
        if "\n" in clean_text(title):
            raise refuse("title must be one line. Put further lines in the content.")


@frozen(kw_only=True)
class CreateNoteArguments(WriteArguments):
    title: Annotated[str | None, About("Required, unless content goes under parentId.")] = None
    content: Annotated[str | None, _CONTENT] = None
    parent_id: Annotated[str | None, About(NOTE_NAME)] = None
    tags: TagNames = ()
    tag_rem_ids: TagIds = ()
    as_document: Annotated[bool, About("Make it a document.")] = False
    aliases: Aliases = ()

    def __attrs_post_init__(self) -> None:
        _check_title(self.title)
        tag_names.clean_names(self.tags)
        if self.title is None and not (clean_text(self.content) and self.parent_id):
            raise refuse(
                "title is missing. Give a title, or both content and parentId: content that has "
                "neither a title nor a parent has no place to go."
            )
        if self.title is None and self.as_document:
            raise refuse("asDocument needs a title.")
        if alias_names.clean(self.aliases) and self.title is None:
            raise refuse("aliases needs a title.")


async def _create_note(write: Write, args: CreateNoteArguments) -> Any:
    return await text_writes.create_note(
        write,
        title=clean_text(args.title) or None,
        content=clean_text(args.content),
        parent=args.parent_id,
        named_tags=args.tags,
        tag_ids=args.tag_rem_ids,
        as_document=args.as_document,
        aliases=alias_names.clean(args.aliases),
    )


@frozen(kw_only=True)
class UpdateNoteArguments(WriteArguments):
    rem_id: Note
    title: Annotated[str | None, About("New title; remId must then be an id.")] = None
    append_content: Annotated[str | None, _CONTENT] = None
    add_tags: TagNames = ()
    remove_tags: OldTagNames = ()
    add_aliases: Aliases = ()
    remove_aliases: Aliases = ()

    def __attrs_post_init__(self) -> None:
        _check_title(self.title)
        add, remove = tag_names.clean_names(self.add_tags), tag_names.clean_names(self.remove_tags)
        tag_names.check_no_overlap(add, remove)
        alias_names.check_no_overlap(self.add_aliases, self.remove_aliases)
        aliases = self.add_aliases or self.remove_aliases
        if not (self.title or clean_text(self.append_content) or add or remove or aliases):
            raise refuse(
                "Nothing to change. Give title, appendContent, addTags, removeTags, addAliases or "
                "removeAliases."
            )


async def _update_note(write: Write, args: UpdateNoteArguments) -> Any:
    return await text_writes.update_note(
        write,
        args.rem_id,
        title=clean_text(args.title) or None,
        append=clean_text(args.append_content),
        add_tags=args.add_tags,
        remove_tags=args.remove_tags,
        add_aliases=alias_names.clean(args.add_aliases),
        remove_aliases=alias_names.clean(args.remove_aliases),
    )


@frozen(kw_only=True)
class AppendJournalArguments(WriteArguments):
    content: Annotated[str, _CONTENT]
    timestamp: Annotated[bool, About("Start with the time.")] = True
    tag_rem_ids: TagIds = ()

    def __attrs_post_init__(self) -> None:
        require_text("content", self.content)


async def _append_journal(write: Write, args: AppendJournalArguments) -> Any:
    return await text_writes.append_journal(
        write, clean_text(args.content), timestamp=args.timestamp, tag_ids=args.tag_rem_ids
    )


@frozen(kw_only=True)
class InsertChildrenArguments(WriteArguments):
    parent_rem_id: Note
    content: Annotated[str, _CONTENT]
    position: Annotated[Literal["first", "last", "before", "after"], Position]
    sibling_rem_id: Sibling = None

    def __attrs_post_init__(self) -> None:
        require_text("content", self.content)
        check_sibling(self.position, self.sibling_rem_id)


async def _insert_children(write: Write, args: InsertChildrenArguments) -> Any:
    return await text_writes.insert_children(
        write,
        args.parent_rem_id,
        clean_text(args.content),
        position=args.position,
        sibling_id=args.sibling_rem_id,
    )


@frozen(kw_only=True)
class ReplaceChildrenArguments(WriteArguments):
    parent_rem_id: NoteId
    content: Annotated[str, About("Markdown; empty only removes.")]
    dry_run: DryRun = False


async def _replace_children(write: Write, args: ReplaceChildrenArguments) -> Any:
    return await replacement.replace_children(write, args.parent_rem_id, clean_text(args.content))


async def _preview_replacement(session: Session, args: ReplaceChildrenArguments) -> Any:
    return await replacement.preview(session, args.parent_rem_id, clean_text(args.content))


@frozen(kw_only=True)
class UpdateTagsArguments(WriteArguments):
    rem_id: Note
    add_tag_rem_ids: TagIds = ()
    remove_tag_rem_ids: TagIds = ()

    def __attrs_post_init__(self) -> None:
        tag_names.check_no_overlap(self.add_tag_rem_ids, self.remove_tag_rem_ids)
        if not (self.add_tag_rem_ids or self.remove_tag_rem_ids):
            raise refuse("Nothing to change. Give addTagRemIds or removeTagRemIds.")


async def _update_tags(write: Write, args: UpdateTagsArguments) -> Any:
    return await text_writes.update_tags(
        write, args.rem_id, args.add_tag_rem_ids, args.remove_tag_rem_ids
    )


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        name="remnote_create_note",
        title="Create a note",
        description="Create a note, with children, flashcards and tags.",
        arguments=CreateNoteArguments,
        run=writes(_create_note),
        effect="adds",
    ),
    Tool(
        name="remnote_update_note",
        title="Update a note",
        description="Retitle a note, append children, or add and remove aliases, or tags by name.",
        arguments=UpdateNoteArguments,
        run=writes(_update_note),
        effect="overwrites",
        unsupported={
            # The nearest names to these would do something else, and report success.
            "replaceContent": "Use remnote_replace_children.",
            "addTagRemIds": "Use remnote_update_tags, or give names in addTags.",
            "removeTagRemIds": "Use remnote_update_tags, or give names in removeTags.",
        },
    ),
    Tool(
        name="remnote_append_journal",
        title="Add to today's journal",
        description="Add an entry to today's daily document.",
        arguments=AppendJournalArguments,
        run=writes(_append_journal),
        effect="adds",
    ),
    Tool(
        name="remnote_insert_children",
        title="Insert children",
        description="Insert lines at a chosen place under a note.",
        arguments=InsertChildrenArguments,
        run=writes(_insert_children),
        effect="adds",
    ),
    Tool(
        name="remnote_replace_children",
        title="Replace children",
        description="Replace all of a note's children with these. The bundled plugin trashes "
        "them. The classic one deletes them with their reviews (before 0.18 also the note's "
        "aliases and properties); undo rebuilds the text.",
        arguments=ReplaceChildrenArguments,
        run=writes(_replace_children, _preview_replacement),
        effect="overwrites",
    ),
    Tool(
        name="remnote_update_tags",
        title="Update tags by id",
        description="Add and remove one note's tags by id.",
        arguments=UpdateTagsArguments,
        run=writes(_update_tags),
        effect="overwrites",
        idempotent=True,
    ),
)
