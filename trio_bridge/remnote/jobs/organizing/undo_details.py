"""Gives rebuilt notes what no line of Markdown can: tags, cells, status and awkward titles."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any

from trio_bridge.calls import CallError
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import Change, Retag, Retitle, SetDocumentStatus, SetProperty
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.jobs.organizing import undo_text
from trio_bridge.remnote.jobs.organizing.skipped_notes import NotesByReason, concerns_one_note
from trio_bridge.remnote.journal.steps import State
from trio_bridge.remnote.models import Item, Tag
from trio_bridge.remnote.notes import cells, old_text
from trio_bridge.remnote.notes.cells import FilledCell
from trio_bridge.remnote.notes.saved_copy import Copy
from trio_bridge.remnote.session import Write
from trio_bridge.remnote.time_budget import check_time
from trio_bridge.remnote.titles import lacked

_PLAIN = "It came back as a plain note: the plugin does not show or make its kind of card or note."
_TEXT_CHANGED = "Its line breaks became spaces, or a [[ that was no reference became [ [."
_LINK_LOST = "It linked to a note that is gone or was rebuilt, and that link is plain text now."


def needs_retitling(note: Item) -> bool:
    """Whether an import would drop its front, or take that for a card or a heading."""
    front = " ".join(note.title.split())
    if card_syntax.split_card(f" {front}").mark:
        return True
    return not card_syntax.tidy(front) or card_syntax.without_block_marks(f"- {front}") != front


class DetailRestorer:
    """`ids` has the id that each old note has now, by its old one."""

    def __init__(
        self,
        write: Write,
        name: str,
        left: NotesByReason,
        find_tag: Callable[[Tag], Awaitable[Tag | None]],
        ids: Mapping[str, str],
    ) -> None:
        self._write = write
        self._session = write.session
        self._name = name
        self._left = left
        self._find_tag = find_tag
        self._ids = ids
        self._rewriter = old_text.Rewriter(write.session)

    async def restore(self, copy: Copy, parent: Item, not_rebuilt: Collection[str]) -> None:
        """Cancelling keeps what is restored, and a repeat goes on."""
        self._report_aliases(copy.parent, parent.rem_id, parent.aliases)
        # A note that was never deleted has lost nothing.
        lost = {n.rem_id: n for _, n in copy.notes if self._ids.get(n.rem_id, n.rem_id) != n.rem_id}

        async def restore_note(old: Item) -> None:
            rem_id = self._ids[old.rem_id]
            self._report_aliases(old, rem_id, ())
            if old.rem_id not in not_rebuilt:
                await self._attempt(rem_id, self._restore_form(old, rem_id))
            await self._attempt(rem_id, self._restore_tags(old, rem_id))

        await each(restore_note, list(lost.values()))
        for cell in copy.cells:
            if cell.rem_id in lost or cell.rem_id == parent.rem_id:
                is_new = cell.rem_id in lost and cell.rem_id not in not_rebuilt
                await self._restore_cell(cell, is_new)

    async def _attempt(self, rem_id: str, work: Awaitable[None], lost: str = "") -> None:
        try:
            await work
        except CallError as error:
            if not concerns_one_note(error):
                raise
            self._left.add(f"{lost} {error.message}".strip(), rem_id)

    def _is_done(self, name: str) -> bool:
        sent = self._write.steps.attempts.get(f"{self._name}, {name}")
        return sent is not None and sent.state is State.DONE

    async def _apply(self, name: str, change: Change[Any]) -> None:
        if not self._is_done(name):
            check_time(self._session)
            await self._write.apply(f"{self._name}, {name}", change)

    def _report_aliases(self, old: Item, rem_id: str, present: Collection[str]) -> None:
        if missing := ", ".join(repr(alias) for alias in old.aliases if alias not in present):
            self._left.add(f"These aliases were not restored: {missing}.", rem_id)

    async def _restore_form(self, old: Item, rem_id: str) -> None:
        abilities, links = self._session.abilities, old.inline_refs
        if len(await self._rewriter.living(links)) < len(links):
            self._left.add(_LINK_LOST, rem_id)
        written = await self._rewriter.text(old.headline, links)
        if len(written.splitlines()) > 1 or written.count("[ [") > old.headline.count("[ ["):
            self._left.add(_TEXT_CHANGED, rem_id)
        is_document = old.rem_type == "document" and abilities.has(Ability.DOCUMENTS)
        if old.back:
            is_whole = abilities.has(Ability.MARKDOWN)
        else:
            is_whole = not old.card_direction and (old.rem_type == "text" or is_document)
        if not is_whole:
            self._left.add(_PLAIN, rem_id)
        if needs_retitling(old) and abilities.has(Ability.MARKDOWN):
            title = await self._rewriter.text(" ".join(old.title.splitlines()), links)
            await self._apply(f"title of {old.rem_id}", Retitle(rem_id, title))
        if is_document:
            await self._apply(f"status of {old.rem_id}", SetDocumentStatus(rem_id, True, False))

    async def _restore_tags(self, old: Item, rem_id: str) -> None:
        name, tags = f"tags of {old.rem_id}", []
        for tag in old.tags:
            if new_id := self._ids.get(tag.tag_rem_id or ""):  # The tag itself was deleted.
                tags.append(Tag(tag_rem_id=new_id, name=tag.name))
            elif found := await self._find_tag(tag):
                tags.append(found)
            else:
                self._left.add(f"Its tag {tag.name!r} no longer exists.", rem_id)
        if tags and not self._is_done(name):
            check_time(self._session)
            note = await self._session.notebook.note(rem_id)
            if missing := lacked(note, tags):
                await self._apply(name, Retag(note, missing))

    async def _restore_cell(self, cell: FilledCell, is_new: bool) -> None:
        session, rem_id = self._session, self._ids[cell.rem_id]
        name = f"cell {cell.column_id} of {cell.rem_id}"

        async def restore() -> None:
            check_time(session)
            if not is_new:  # A value that is there now is the later one, and wins.
                filled = await cells.of_notes(session, [await session.notebook.note(rem_id)])
                if any(other.column_id == cell.column_id for other in filled):
                    return
            session.abilities.require(Ability.PROPERTIES)
            value = await undo_text.cell_for(session, cell.column_id, cell.text)
            await self._apply(name, SetProperty(rem_id, cell.table_id, cell.column_id, value))

        if not self._is_done(name):
            lost = f"Its cell {cell.column!r} was {cell.text!r}, and was not restored."
            await self._attempt(rem_id, restore(), lost)
