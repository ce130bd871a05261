"""Carries out a sync's plan: it adds, then moves, then edits, then trashes.

So a new heading is there for the notes that move under it, a card has its answers before it is made
a multi-line one, and nothing goes to the trash with a note that the file still has.

Cancelling keeps the changes that were made, and leaves at most one in doubt.
"""

import contextlib
import re
from collections import defaultdict

import trio
from attrs import evolve

from trio_bridge.calls import CallError, UnsupportedError
from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.tree import OutlineLine
from trio_bridge.remnote.abilities import Ability, Feature, require_bundled
from trio_bridge.remnote.changes import Edit, Retag, Spot, Trash
from trio_bridge.remnote.errors import NoteNotFoundError, OutdatedError
from trio_bridge.remnote.jobs.importing import documents, line_forms, recording
from trio_bridge.remnote.jobs.importing.chunks import Sender
from trio_bridge.remnote.jobs.importing.plan import check_storable
from trio_bridge.remnote.jobs.importing.report import Remark
from trio_bridge.remnote.jobs.organizing.bulk_moves import send_move
from trio_bridge.remnote.jobs.organizing.skipped_notes import concerns_one_note
from trio_bridge.remnote.jobs.syncing.plan import Lacking, SyncPlan
from trio_bridge.remnote.journal.import_records import ImportRecord
from trio_bridge.remnote.line_edits import split_heading
from trio_bridge.remnote.models import Extra, Item
from trio_bridge.remnote.note_lines import line_of
from trio_bridge.remnote.notes.sibling_order import Layout
from trio_bridge.remnote.session import Write
from trio_bridge.remnote.time_budget import Meter, OutOfTimeError

_LINK = re.compile(r"(?<!#)\[\[([^\[\]]+)\]\]")
_STOPPED = "An edit cost a card its review history, so nothing more was edited or trashed."
_NOT_PRUNED = "Nothing was trashed, since a note that the file has could not be moved."


async def check_possible(plan: SyncPlan) -> None:
    """Raises `CallError` if this plugin cannot do all of the plan. It writes nothing."""
    session = plan.comparison.session
    abilities = session.abilities
    check_storable(plan.comparison, plan.adding.missing())
    if abilities.offers(Feature.EDIT):
        return
    if plan.doomed:
        require_bundled(abilities, Feature.TRASH, "trash notes", "leave out prune")
    inserts = any(addition.before for addition in plan.adding.additions)
    for is_needed, ability in ((plan.moves, Ability.MOVE), (inserts, Ability.INSERT)):
        if is_needed and not abilities.has(ability):
            require_bundled(abilities, Feature.EDIT, f"{ability.value} in this version")
    for line in plan.rewrites:
        try:
            await session.notebook.preview(edit_of(plan, line, plan.source_of(line)))
        except UnsupportedError as error:
            raise UnsupportedError(error.failure, f"Line {line.place}: {error.message}") from error


def edit_of(plan: SyncPlan, line: OutlineLine, text: str) -> Edit:
    note, was = plan.rewrites[line].note, plan.rewrites[line].was
    if note.line is None:
        # The classic plugin shows no headings or tags, so a whole line would seem to add them.
        (heading, old), (new_heading, new) = split_heading(was or text), split_heading(text)
        before, after = card_syntax.split_card(old), card_syntax.split_card(new)
        if was and (heading, before.mark, before.back) == (new_heading, after.mark, after.back):
            return Edit(rem_id=note.rem_id, front=after.front, expect=line_of(note))
    return Edit(rem_id=note.rem_id, line=text, expect=line_of(note))


async def catch_up(write: Write) -> None:
    """Finish the change that an earlier call was cut in, unless the user has overtaken it."""
    with contextlib.suppress(OutdatedError, NoteNotFoundError):
        await write.catch_up()
        name, rem_id, parent, sibling = write.steps.facts.get("moving", [""] * 4)
        if name in write.steps.attempts and write.steps.attempts[name].in_doubt:
            move = await Layout(write.session).plan(rem_id, Spot.after(parent, sibling))
            await send_move(write, name, move)


class Steps:
    """One call's changes, and what came of them."""

    def __init__(self, write: Write, sender: Sender, plan: SyncPlan) -> None:
        self.edited: list[OutlineLine] = []
        self.moved: list[OutlineLine] = []
        self.trashed: list[Lacking] = []
        self.failed: set[OutlineLine] = set()
        self.remarks: list[Remark] = []
        self._write = write
        self._sender = sender
        self._plan = plan
        self._root = plan.comparison.root.rem_id
        self._respelled: dict[str, str] = {}
        self._has_begun = False
        changes = len(plan.moves) + len(plan.rewrites) + len(plan.doomed)
        self.meter = Meter(write.session, changes, after=plan.comparison.source.count)

    async def announce(self) -> None:
        """Record what each note is about to become, so that a cut leaves no false conflict."""
        plan = self._plan
        touched = [*plan.moves.values(), *(each.note for each in plan.rewrites.values())]
        parents = {addition.parent.rem_id for addition in plan.adding.additions}
        await self._write.take_turn(*parents, *(note.rem_id for note in touched))
        records = plan.settled({line: note.rem_id for line, note in plan.matches.notes.items()})
        ahead = {note.rem_id: evolve(records[note.rem_id], settled=False) for note in touched}
        for note in plan.branches(plan.doomed):
            ahead[note.rem_id] = evolve(plan.holding(note), settled=False)
        # Once lines are added the same doubts might not arise, and yet they must stand.
        ahead |= {rem_id: record for rem_id, record in records.items() if record.doubts}
        steps = self._write.steps
        await steps.journal.imports.save(self._root, steps.entry_id, ahead)

    async def run(self) -> bool:
        """Says whether there was time for all of it."""
        plan = self._plan
        try:
            if not await documents.mark(self._write, plan.comparison, plan.adding):
                raise OutOfTimeError
            if not await self._sender.send(plan.adding):
                raise OutOfTimeError
            await self._move()
            if await self._edit():
                await self._trash()
        except OutOfTimeError:
            return False
        return True

    async def record(self) -> None:
        """A note whose change was not made keeps the record that announced it."""
        plan, sender = self._plan, self._sender
        ids = {line: note.rem_id for line, note in plan.matches.notes.items()} | sender.ids
        new = [line for line in sender.added if line in ids and line not in plan.matches.notes]
        for line, note in zip(new, await self._read_back(new), strict=True):
            record = ImportRecord(line=plan.source_of(line), guid=line.guid, made=True)
            plan.records[ids[line]] = recording.in_agreement(record, note)
        for rem_id, words in self._respelled.items():
            plan.records[rem_id] = evolve(plan.records[rem_id], respelled=words)
        records = plan.settled(ids)
        for line in (plan.moves.keys() - self.moved) | (plan.rewrites.keys() - self.edited):
            del records[ids[line]]
        await recording.save(self._write, self._root, plan.old, records)

    async def _read_back(self, lines: list[OutlineLine]) -> list[Item | None]:
        """Only a plugin that shows all marks can show that it has respelled them."""
        session, ids = self._write.session, self._sender.ids
        found: dict[str, Item] = {}
        if session.abilities.offers(Feature.ALL_MARKS):
            # Plain words are kept as they are, and most lines are nothing else.
            unread = [Item(ids[i], "", "", "") for i in lines if not _is_plain(i)]
            notes = await session.notebook.with_extras(unread, Extra.MARKS) if unread else ()
            found = {note.rem_id: note for note in notes if note.line is not None}
        return [found.get(ids[line]) for line in lines]

    def _name(self, what: str) -> str:
        """One that no earlier run has used, since what differs now must be changed now."""
        # However long the reading took, each call gets somewhere.
        is_late = trio.current_time() >= self._plan.comparison.deadline
        if is_late and (self._has_begun or self._sender.added):
            raise OutOfTimeError
        self._has_begun = True
        return f"{what} (step {len(self._write.steps.attempts) + 1})"

    def _fail(self, line: OutlineLine, name: str, error: CallError) -> None:
        """A half-made change needs a repeat, unless the user's own change has stopped it."""
        is_overtaken = isinstance(error, OutdatedError | NoteNotFoundError)
        if not concerns_one_note(error) or (self._write.steps.attempted(name) and not is_overtaken):
            raise error
        self.failed.add(line)
        self.remarks.append(Remark.on("failed", line, error.message))

    async def _move(self) -> None:
        plan, ids, layout = self._plan, self._sender.ids, Layout(self._write.session)
        for line in (line for line in plan.lines() if line in plan.moves):
            rem_id, at = plan.moves[line].rem_id, plan.positions[line]
            name, after = self._name(f"move {rem_id}"), at.after
            while after in self.failed:
                after = plan.positions[after].after
            parent = ids[at.parent] if at.parent else self._root
            spot = Spot.after(parent, ids[after] if after else None)
            self._write.steps.facts["moving"] = [name, rem_id, spot.parent, spot.sibling]
            try:
                await send_move(self._write, name, await layout.plan(rem_id, spot))
            except CallError as error:
                self._fail(line, name, error)
            else:
                layout.move(rem_id, spot)
                self.moved.append(line)
            await self.meter.advance("Moving notes")

    async def _edit(self) -> bool:
        """Says whether it is safe to go on."""
        plan = self._plan
        renamed = {
            plan.comparison.texts[line].key[0]: each.note.rem_id
            for line, each in plan.rewrites.items()
            if plan.comparison.texts[line].key[0] != card_syntax.bare(each.note.title)
        }

        def by_id(link: re.Match[str]) -> str:
            return f"[[id:{renamed[link[1]]}]]" if link[1] in renamed else link[0]

        # A link reads as its target's title, so its note is edited before that is renamed.
        for line in sorted(plan.rewrites, key=lambda line: "[[" not in line.text):
            note, text = plan.rewrites[line].note, self._sender.linked(line).removeprefix("- ")
            if self._write.session.abilities.has(Ability.ID_REFERENCES):
                text = _LINK.sub(by_id, text)
            name = self._name(f"edit of {note.rem_id}")
            try:
                if lost := plan.rewrites[line].lost_tags:
                    await self._write.apply(f"{name}, old tags", Retag(note, remove=lost))
                edited = await self._write.apply(name, edit_of(plan, line, text))
            except CallError as error:
                self._fail(line, name, error)
            else:
                self.edited.append(line)
                if not line_forms.same_words(edited.becomes, plan.source_of(line)):
                    self._respelled[note.rem_id] = split_heading(edited.becomes)[1]
                self.remarks += [Remark.on("edited", line, each) for each in edited.remarks]
                if edited.lasting:
                    self._write.session.warn(f"Of some edited notes: {edited.lasting}")
                if edited.lost_history:
                    self._write.session.warn(_STOPPED)
                    return False
            await self.meter.advance("Editing notes")
        return True

    async def _trash(self) -> None:
        if self._plan.doomed and len(self.moved) < len(self._plan.moves):
            self._write.session.warn(_NOT_PRUNED)
            return
        families: dict[str | None, list[Lacking]] = defaultdict(list)
        for each in self._plan.doomed:
            families[each.note.parent_rem_id].append(each)
        for parent, family in families.items():
            change = Trash(tuple(each.note.rem_id for each in family), parent)
            applied = await self._write.apply(self._name(f"trashing under {parent}"), change)
            left = set(applied.left)
            self.trashed += [each for each in family if each.note.rem_id not in left]
            await self.meter.advance("Trashing notes", len(family))


def _is_plain(line: OutlineLine) -> bool:
    return re.fullmatch(r"[\w ,.?']+(?: >> [\w ,.?']+)?", line.text.replace("_", "*")) is not None
