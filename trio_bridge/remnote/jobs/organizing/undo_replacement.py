"""Rebuilds replaced children from their saved copy.

The plugin can delete only all of a note's children at once. So the new lines go only if they are
provably as the replacement left them. Otherwise nothing is deleted, and the old notes join them.

The copy cannot tell text such as `*stars*` from formatting, so that comes back formatted. Under a
parent whose children had to be listed, it includes RemNote's own rows, such as Aliases, which come
back as plain notes.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence

from attrs import evolve

from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.card_syntax import BLANK_PARENT
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import AddLines, ReplaceChildren
from trio_bridge.remnote.jobs.importing.chunks import (
    MAX_CHUNK_CHARACTERS,
    MAX_CHUNK_LEVELS,
    MAX_CHUNK_LINES,
)
from trio_bridge.remnote.jobs.organizing.skipped_notes import NotesByReason
from trio_bridge.remnote.jobs.organizing.undo_details import DetailRestorer, needs_retitling
from trio_bridge.remnote.journal.steps import Attempt, State
from trio_bridge.remnote.models import Item, Placed, Tag
from trio_bridge.remnote.note_lines import line_of
from trio_bridge.remnote.notes import cells, old_text, replacement, saved_copy
from trio_bridge.remnote.notes.saved_copy import Copy
from trio_bridge.remnote.session import Write
from trio_bridge.remnote.time_budget import Meter, check_time

STILL_THERE = "Its old children are all there."
_TOO_MUCH = "There is too much under it now to check, so nothing was rebuilt."
_CHANGED = (
    "The lines that replaced its children were kept, since they or the note have changed, and the "
    "plugin can only delete all children at once. The old notes were added after them."
)
_UNCHECKED = (
    "The lines that replaced its children were kept, since this plugin shows too little to tell "
    "that they are unchanged. The old notes were added after them."
)
_MAY_CLEAR_AGAIN = (
    "An earlier request to delete the new lines was never answered. If it still runs, it deletes "
    "the rebuilt notes too. Should you find the note empty, undo the replacement once more."
)
_OUT_OF_ORDER = "Some old children had survived, and the rebuilt ones were added after them."
_MISPLACED = "Some notes were put under this one, as their own parent's new id is not known."


class Rebuilder:
    """The undo of one replacement. Cancelling keeps what is rebuilt, and a repeat goes on."""

    def __init__(
        self,
        write: Write,
        attempt: Attempt,
        name: str,
        left: NotesByReason,
        meter: Meter,
        find_tag: Callable[[Tag], Awaitable[Tag | None]],
    ) -> None:
        self.rebuilt = 0
        self._write = write
        self._session = write.session
        self._attempt = attempt
        self._name = name
        self._left = left
        self._meter = meter
        self._find_tag = find_tag
        self._rewriter = old_text.Rewriter(write.session)

    async def run(self) -> str | None:
        """Gives the reason if nothing could be done. Cancelling keeps what is rebuilt."""
        steps = self._write.steps
        copy = Copy.from_json(await steps.journal.saved_copy(self._attempt) or {})
        parent = await self._session.notebook.note(copy.parent.rem_id)
        # Once a line is sent the notes are no guide, so a repeat follows the first call's plan.
        if self._name not in steps.facts:
            await self._write.take_turn(*self._attempt.rem_ids)  # They may be about to go.
            now = await saved_copy.read_notes(self._session, parent)
            if now is None:
                return _TOO_MUCH
            kept = await self._clear(copy, parent, now)
            there = _already_there(copy.notes, now) if kept else {}
            if len(there) == len(now):  # Nothing is there but the old notes.
                kept = None
            steps.facts[self._name] = {"kept": kept, "there": there}
        plan = steps.facts[self._name]
        # The id that each old note has now, by its old one.
        ids: dict[str, str] = {parent.rem_id: parent.rem_id, **plan["there"]}
        if self._attempt.in_doubt and copy.notes and all(_survived(n, ids) for _, n in copy.notes):
            return STILL_THERE
        if plan["kept"]:
            self._left.add(plan["kept"], parent.rem_id)
        await self._add_missing(copy, ids)
        if self.rebuilt and plan["there"] and not plan["kept"]:
            self._left.add(_OUT_OF_ORDER, parent.rem_id)
        if self.rebuilt:
            beyond = replacement.beyond_undo(self._session, parent)
            self._left.add(f"Its children were rebuilt as new notes. {beyond}", parent.rem_id)
        restorer = DetailRestorer(self._write, self._name, self._left, self._find_tag, ids)
        await restorer.restore(copy, parent, set(plan["there"]))
        return None

    async def _clear(self, copy: Copy, parent: Item, now: Sequence[Placed]) -> str | None:
        """Delete the lines that the replacement wrote, or else say why they stay."""
        steps, name = self._write.steps, f"{self._name}, clearing"
        if not now:
            return None
        sent = steps.attempts.get(name)
        # Were it still to run, it would delete the rebuilt notes too.
        if sent and (await steps.resolve(sent)).state is State.DONE:
            return _CHANGED if await saved_copy.read_notes(self._session, parent) else None
        if sent and sent.state is State.UNKNOWN:
            self._session.warn(_MAY_CLEAR_AGAIN)
        if not self._session.abilities.has(Ability.VISIBLE_TAGS):
            return _UNCHECKED
        if not self._is_as_written(copy, now) or await self._parent_has_more(parent, now):
            return _CHANGED
        check_time(self._session)
        doomed = Copy(parent, now, ()).to_json()
        reverses = None if copy.notes else self._attempt.id
        await self._write.apply(name, ReplaceChildren(parent, "", (), doomed, reverses))
        if not self._session.abilities.offers(Feature.TRASH):
            self._session.warn(
                "The lines that had replaced the children are deleted. They read just as they were "
                "written, but no read shows clozes, images, reviews or links added to them since."
            )
        return None

    def _is_as_written(self, copy: Copy, now: Sequence[Placed]) -> bool:
        ids, made = tuple(note.rem_id for _, note in now), self._attempt.rem_ids
        old = {note.rem_id for _, note in copy.notes}
        return (
            len(now) == len(copy.new_lines)
            and (ids == made if made else old.isdisjoint(ids))
            and all(
                level == written and replacement.is_line(note, line)
                for (level, note), (written, line) in zip(now, copy.new_lines, strict=True)
            )
        )

    async def _parent_has_more(self, parent: Item, now: Sequence[Placed]) -> bool:
        """Whether clearing would take something else with it, which came after the replacement."""
        session = self._session
        if not session.notebook.replacing_strips_parent:
            return False
        if parent.aliases or await cells.of_notes(session, [parent]):
            return True
        if not session.abilities.has(Ability.LIST_CHILDREN):
            return False
        with_hidden_rows = await session.notebook.list_children(parent.rem_id, 1, None)
        return with_hidden_rows.total_children > sum(level == 0 for level, _ in now)

    async def _add_missing(self, copy: Copy, ids: dict[str, str]) -> None:
        nests = self._session.abilities.has(Ability.MARKDOWN)
        chunks = list(_chunks(copy, set(ids), MAX_CHUNK_LEVELS if nests else 1))
        self._meter.total += sum(len(lines) for _, lines in chunks)
        for number, (ancestors, lines) in enumerate(chunks, 1):
            under = next(ids[old] for old in reversed(ancestors) if old in ids)
            if ancestors[-1] not in ids:
                self._left.add(_MISPLACED, under)
            name = f"{self._name}, part {number}"
            made = await self._add(name, under, lines, is_last=number == len(chunks))
            if len(made) == len(lines):
                ids.update(zip((note.rem_id for _, note in lines), made, strict=True))
            self.rebuilt += len(lines)
            await self._meter.advance("Rebuilding", len(lines))

    async def _add(
        self, name: str, under: str, lines: Sequence[Placed], is_last: bool
    ) -> Sequence[str]:
        sent = self._write.steps.attempts.get(name)
        if sent and sent.state is State.DONE and sent.rem_ids:
            return sent.rem_ids
        check_time(self._session)
        links = await self._rewriter.living([r for _, note in lines for r in note.inline_refs])
        content = "\n".join([await self._line(level, note) for level, note in lines])
        reverses = self._attempt.id if is_last else None
        change = AddLines(
            await self._session.notebook.parent(under), content, links, reverses=reverses
        )
        return (await self._write.apply(name, change)).made.rem_ids

    async def _line(self, level: int, note: Item) -> str:
        if not self._session.abilities.has(Ability.MARKDOWN):
            return " ".join(line_of(note).splitlines()).strip() or BLANK_PARENT
        if needs_retitling(note):
            rest = note.headline[len(note.title) :]
            note = evolve(note, title=BLANK_PARENT, headline=BLANK_PARENT + rest)
        text = await self._rewriter.text(" ".join(line_of(note).splitlines()), note.inline_refs)
        return f"{'  ' * level}- {text}"


def _survived(note: Item, ids: dict[str, str]) -> bool:
    return ids.get(note.rem_id) == note.rem_id


def _already_there(old: Sequence[Placed], now: Sequence[Placed]) -> dict[str, str]:
    """For each old note that survived, or that is in its place again word for word, its id."""
    old_ids = {note.rem_id for _, note in old}
    there = {note.rem_id: note.rem_id for _, note in now if note.rem_id in old_ids}
    # The other notes, by their parent and their line, the last first. The root counts as "".
    spare: dict[tuple[str, str], list[str]] = {}
    for parent, note in reversed(list(_with_parents(now))):
        if note.rem_id not in there:
            spare.setdefault((parent, card_syntax.tidy(line_of(note))), []).append(note.rem_id)
    for parent, note in _with_parents(old):
        key = there.get(parent, parent), card_syntax.tidy(line_of(note))
        if note.rem_id not in there and spare.get(key):
            there[note.rem_id] = spare[key].pop()
    return there


def _with_parents(notes: Sequence[Placed]) -> Iterator[tuple[str, Item]]:
    path = [""]
    for level, note in notes:
        yield path[level], note
        path[level + 1 :] = [note.rem_id]


def _chunks(copy: Copy, there: set[str], levels: int) -> Iterator[tuple[list[str], list[Placed]]]:
    """Runs of missing notes that one request can add, each with its ancestors' old ids."""
    path = [copy.parent.rem_id]
    ancestors: list[str] = []
    lines: list[Placed] = []
    size = 0
    for level, note in copy.notes:
        below = level + 1 - len(ancestors)
        full = len(lines) == MAX_CHUNK_LINES or size + len(note.headline) > MAX_CHUNK_CHARACTERS
        if lines and (full or note.rem_id in there or not 0 <= below < levels):
            yield ancestors, lines
            lines = []
        if note.rem_id not in there:
            if not lines:
                ancestors, size, below = path[: level + 1], 0, 0
            lines.append((below, note))
            size += len(note.headline)
        path[level + 1 :] = [note.rem_id]
    if lines:
        yield ancestors, lines
