"""Adds lines under a parent, as a step that a later look can settle."""

import contextlib
from collections.abc import Sequence

from trio_bridge.calls import CallError
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.classic import landing_check
from trio_bridge.remnote.classic.dialects import Feature
from trio_bridge.remnote.classic.landing_check import Parent
from trio_bridge.remnote.journal.rows import Others
from trio_bridge.remnote.journal.step_sender import Write
from trio_bridge.remnote.journal.steps import Expected, Kind, Step
from trio_bridge.remnote.models import Item, Written, written
from trio_bridge.remnote.session import Session


def check_text(session: Session, text: str) -> None:
    """Refuse, or warn of, syntax that this plugin would store as something else."""
    dialect = session.dialect
    if card_syntax.ID_REFERENCE.search(text):
        dialect.require(Feature.ID_REFERENCES, "link by [[Title]]")
    if dialect.has(Feature.MARKDOWN):
        return
    lines = list(card_syntax.outline(text))
    literal = f"Plugin {dialect.version} stores text literally (0.9 reads Markdown), so"
    if any(card_syntax.makes_card(line) for _, line in lines):
        session.warn(f"{literal} flashcard syntax stays plain text and makes no card.")
    if any(level for level, _ in lines):
        session.warn(f"{literal} indented lines are not nested.")


async def add_lines(
    write: Write,
    parent: Parent,
    content: str,
    *,
    position: str = "last",
    sibling_id: str | None = None,
    name: str = "lines",
    final: bool = True,
) -> Written:
    """Add lines to a parent that was just looked at.

    Cancelling leaves them in doubt once they are sent, until a late reply or a repeat's look.
    """
    session = write.session
    parent_id = parent.note.rem_id
    expected = Expected(parent.children, await landing_check.expect(session, None, content))
    step = Step(
        name=name,
        kind=Kind.LINES,
        request=session.dialect.insert(parent_id, content, position, sibling_id),
        target=parent_id,
        final=final,
        expected=expected,
    )
    made = written(await write.step(step))
    if made.rem_ids:
        return made
    return await read_back(session, parent_id, write.attempts[name].expected or expected)


async def read_back(session: Session, parent_id: str, expected: Expected) -> Written:
    """The ids of lines that are known to have landed, which plugins before 0.9 do not give.

    It never fails, and cancelling leaves nothing behind.
    """
    found: Sequence[Item] | None = None
    if expected.before is not None and session.dialect.has(Feature.STRUCTURED_READ):
        with contextlib.suppress(CallError):
            new = await landing_check.look_after(session, parent_id, expected)
            if not landing_check.has_doubles(new, expected):
                found = landing_check.find(new, expected, Others(frozenset(), ()))
    if found is None:
        session.warn("The lines were added, but their ids could not be read back.")
    found = found or ()
    return Written(tuple(note.rem_id for note in found), tuple(note.title for note in found))
