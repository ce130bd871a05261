"""Replaces a note's children. They go to the trash, or are deleted once there is a copy of them.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Sequence

import attrs
import trio
from attrs import evolve, frozen

from trio_bridge.calls import refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import Applied, ReplaceChildren
from trio_bridge.remnote.journal.steps import State
from trio_bridge.remnote.models import Extra, Item, Placed
from trio_bridge.remnote.note_lines import line_of
from trio_bridge.remnote.notes import given_text, names, old_text, saved_copy
from trio_bridge.remnote.notes.saved_copy import Copy
from trio_bridge.remnote.notes.text_writes import Receipt, receipt
from trio_bridge.remnote.session import Session, Write
from trio_bridge.results import clip

_STEP = "replacement"
_MAX_NAMED = 10
_SAME_MARKS = {"==": ">>", "><": "<>"}
_IN_TRASH = (
    "The old notes are not deleted for good: they go to the bridge's trash document, out of "
    "practice. Until the user empties that, remnote_undo brings them back as they were."
)


@frozen(kw_only=True)
class Replacement(Receipt):
    """`deleted` counts the old notes at every level. A preview names the first few children."""

    deleted: int | None = None
    dry_run: bool | None = None
    would_add: int | None = None
    first_deleted: tuple[str, ...] = ()


async def preview(session: Session, parent_id: str, content: str) -> Replacement:
    change = await _plan(session, parent_id, content)
    await session.check(change)
    copy = await _read_copy(session, change)
    _warn(session, copy)
    allowed = await session.notebook.permissions()
    if allowed.accept_replace_operation is False or (
        _trashes(session) and not allowed.accept_write_operations
    ):
        session.warn("The plugin's settings do not allow replacing, so this would be refused.")
    children = [note for level, note in copy.notes if level == 0]
    return Replacement(
        rem_ids=(),
        titles=(),
        deleted=len(copy.notes),
        dry_run=True,
        would_add=len(copy.new_lines),
        first_deleted=tuple(clip(note.title, 200) for note in children[:_MAX_NAMED]),
    )


async def replace_children(write: Write, parent_id: str, content: str) -> Replacement:
    """Remove a note's children and add these. Cancelling leaves both in doubt once it is sent."""
    session, steps = write.session, write.steps
    await write.take_turn(parent_id)
    change = await _plan(session, parent_id, content)
    if _trashes(session):
        await _read_settled_copy(write, change)  # For its turn at each of the notes.
        applied = await write.apply(_STEP, change, final=True)
        if applied.trashed:
            session.warn(_IN_TRASH)
        return _result(session, applied, applied.trashed)
    copy, needs_sending = None, True
    if steps.attempted(_STEP):
        earlier = await steps.resolve(steps.attempts[_STEP])
        stored = None if earlier.plugin else await steps.journal.saved_copy(earlier)
        copy = Copy.from_json(stored) if stored else None
        needs_sending = earlier.state is not State.DONE
    if needs_sending:
        now = await _read_settled_copy(write, change)
        copy = _merged(copy, await _without_leftover(session, now)) if copy else now
        change = evolve(change, saved_copy=copy.to_json())
    applied = await write.apply(_STEP, change, final=True)
    if copy:
        _warn(session, copy)
    return _result(session, applied, len(copy.notes) if copy else None)


def _trashes(session: Session) -> bool:
    return session.abilities.offers(Feature.TRASH)


def _result(session: Session, applied: Applied, deleted: int | None) -> Replacement:
    return Replacement(**attrs.asdict(receipt(session, applied), recurse=False), deleted=deleted)


async def _plan(session: Session, parent_id: str, content: str) -> ReplaceChildren:
    session.abilities.require(Ability.REPLACE)
    content = given_text.prepared(session, content)
    links = await names.links(session, content)
    return ReplaceChildren(await names.note_by_id(session, parent_id), content, links)


async def _read_settled_copy(write: Write, change: ReplaceChildren) -> Copy:
    """A copy that no other write can outdate: one under a grandchild would be deleted too."""
    taken: set[str] = set()
    while True:
        began = trio.current_time()
        copy = await _read_copy(write.session, change)
        new = {note.rem_id for _, note in copy.notes} - taken
        await write.take_turn(*new)
        if not (new and await write.steps.written_by_others(new, began)):
            return copy
        taken |= new


async def _without_leftover(session: Session, copy: Copy) -> Copy:
    """Lines that the first sending left in the plugin's temporary note count as in their place."""
    cards = (card_syntax.split_card(text) for _, text in copy.new_lines)
    keys = {(card_syntax.bare(card.front), card_syntax.bare(card.back)) for card in cards}
    children = [note for level, note in copy.notes if level == 0]
    stranded = await session.notebook.stranded_among(copy.parent.rem_id, children, keys)
    if stranded is None:
        return copy
    branches = _branches(copy.notes)
    inside = branches.pop(stranded.holder.rem_id)[1:]
    rest = [placed for branch in branches.values() for placed in branch]
    return evolve(copy, notes=[*rest, *((level - 1, note) for level, note in inside)])


async def _read_copy(session: Session, change: ReplaceChildren) -> Copy:
    read = saved_copy.read_bare if _trashes(session) else saved_copy.read
    copy = await read(session, change.parent)
    if copy is None:
        raise refuse(
            f"There is too much under {change.parent.rem_id} to save a copy of it in one call, "
            "and nothing is deleted without one. Replace a smaller part, or delete the children "
            "in RemNote and then add the new lines."
        )
    content = old_text.with_titles(change.content, change.links)
    if session.abilities.has(Ability.MARKDOWN):
        return evolve(copy, new_lines=list(card_syntax.outline(content)))
    return evolve(copy, new_lines=[(0, line) for line in card_syntax.split_lines(content)])


def _warn(session: Session, copy: Copy) -> None:
    parent = copy.parent
    if session.notebook.replacing_strips_parent:
        own = [f"the alias {alias!r}" for alias in parent.aliases]
        own += [f"the cell {c.column!r}" for c in copy.cells if c.rem_id == parent.rem_id]
        session.warn(
            "The plugin deletes a note's aliases and properties along with its children."
            + (f" This note's include {clip(', '.join(own), 500)}." if own else "")
        )
    if copy.notes and _trashes(session):
        session.warn(_IN_TRASH)
    elif copy.notes:
        session.warn(
            f"remnote_undo rebuilds the deleted notes from a copy. {beyond_undo(session, parent)}"
        )


def beyond_undo(session: Session, parent: Item) -> str:
    """Says what no rebuilt note has."""
    tags = "" if session.abilities.has(Ability.VISIBLE_TAGS) else "tags, table cells, "
    return (
        "These cannot come back: their ids and links to them, their use as tags or as a table's "
        f"columns with all its cells, review history, {tags}aliases, and what no read shows. "
        f"{session.abilities.unrendered(parent, Extra.FIELDS)}"
    )


def is_line(note: Item, line: str) -> bool:
    """Whether a note is just what this line of Markdown makes, as far as a read shows."""
    card = card_syntax.split_card(line)
    mark = _SAME_MARKS.get(card.mark, card.mark)
    text = f"{card.front} {mark} {card.back}" if card.back else card.front
    return (
        old_text.reads_as(text, line_of(note))
        and {tag.name for tag in note.tags} == set(card_syntax.tag_names(line))
        and not note.aliases
        and note.rem_type != "document"
    )


def _merged(first: Copy, now: Copy) -> Copy:
    """A second sending deletes what the first left, and what the user has put there since."""
    branches = _branches(first.notes)
    known = {note.rem_id: note.headline for _, note in first.notes}
    ours = {card_syntax.bare(card_syntax.split_card(text).front): text for _, text in now.new_lines}

    def is_news(note: Item) -> bool:
        if note.rem_id in known:
            return note.headline != known[note.rem_id]
        return not is_line(note, ours.get(card_syntax.bare(note.title), ""))

    for top, branch in _branches(now.notes).items():
        if any(is_news(note) for _, note in branch):
            branches[top] = branch
    filled = {(cell.rem_id, cell.column_id): cell for cell in (*first.cells, *now.cells)}
    notes = [placed for branch in branches.values() for placed in branch]
    return evolve(first, notes=notes, cells=list(filled.values()))


def _branches(notes: Sequence[Placed]) -> dict[str, list[Placed]]:
    branches: dict[str, list[Placed]] = {}
    for level, note in notes:
        if level == 0:
            branch = branches[note.rem_id] = []
        branch.append((level, note))
    return branches
