"""Adds lines under a parent, as a step that a landing check can settle."""

import contextlib
from collections.abc import Sequence

from trio_bridge.calls import CallError
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import AddChunk, AddLines, Applied, ReplaceChildren, Spot
from trio_bridge.remnote.classic import landing_check, sent_text
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.replies import written
from trio_bridge.remnote.journal.rows import Others
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import Expected, Kind, Step, reversal_of
from trio_bridge.remnote.models import Item, Written


def check_text(client: Client, text: str) -> None:
    dialect = client.dialect
    if card_syntax.ID_REFERENCE.search(text):
        dialect.require(Ability.ID_REFERENCES, "link by [[Title]]")
    if dialect.has(Ability.MARKDOWN):
        return
    lines = list(card_syntax.outline(text))
    literal = f"Plugin {dialect.version} stores text literally (0.9 reads Markdown), so"
    if any(card_syntax.makes_card(line) for _, line in lines):
        client.warn(f"{literal} flashcard syntax stays plain text and makes no card.")
    if any(level for level, _ in lines):
        client.warn(f"{literal} indented lines are not nested.")


async def add_lines(
    client: Client, steps: StepSender, name: str, change: AddLines, final: bool
) -> Applied:
    """Cancelling leaves the lines in doubt once they are sent."""
    spot = Spot(change.parent.note.rem_id, change.position, change.sibling_id)
    lines = await landing_check.expect(client.dialect, None, change.content, change.links)
    chunk = AddChunk(spot, change.content, Expected(change.parent.children, lines), change.reverses)
    applied = await add_chunk(client, steps, name, chunk, final)
    if applied.made.rem_ids:
        return applied
    sent = steps.attempts[name].expected or chunk.expected
    return Applied(await read_back(client, spot.parent, sent))


async def add_chunk(
    client: Client, steps: StepSender, name: str, change: AddChunk, final: bool
) -> Applied:
    """Cancelling leaves the lines in doubt once they are sent."""
    step = Step(
        name=name,
        kind=Kind.LINES,
        request=client.dialect.insert(change.spot, sent_text.lines(client.dialect, change.content)),
        target=change.spot.parent,
        final=final,
        expected=change.expected,
        undo=reversal_of(change.reverses) or None,
    )
    return Applied(written(await steps.send(step)))


async def replace_children(
    client: Client, steps: StepSender, name: str, change: ReplaceChildren, final: bool
) -> Applied:
    """Cancelling leaves the deletion and the new lines in doubt once they are sent."""
    parent_id = change.parent.rem_id
    step = Step(
        name=name,
        kind=Kind.REPLACEMENT,
        request=client.dialect.replace(parent_id, sent_text.lines(client.dialect, change.content)),
        target=parent_id,
        final=final,
        undo=change.undo,
        saved_copy=change.saved_copy,
    )
    made = written(await steps.send(step))
    lines = await landing_check.expect(client.dialect, None, change.content, change.links)
    if lines and not made.rem_ids:
        made = await read_back(client, parent_id, Expected((), lines))
    return Applied(made)


async def read_back(client: Client, parent_id: str, expected: Expected) -> Written:
    """The ids of lines that are known to have landed, which plugins before 0.9 do not give.

    It never fails, and cancelling leaves nothing behind.
    """
    found: Sequence[Item] | None = None
    if expected.before is not None and client.dialect.has(Ability.CHILD_IDS):
        with contextlib.suppress(CallError):
            new = await landing_check.read_after(client, parent_id, expected)
            if not landing_check.has_doubles(new, expected):
                found = landing_check.find(new, expected, Others(frozenset(), ()))
    if found is None:
        client.warn("The lines were added, but their ids could not be read back.")
    found = found or ()
    return Written(tuple(note.rem_id for note in found), tuple(note.title for note in found))
