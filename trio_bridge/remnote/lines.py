"""Adds lines under a parent, as a step that a later look can settle."""

import contextlib
from collections.abc import Sequence

from trio_bridge.calls import CallError
from trio_bridge.remnote import markup, proof
from trio_bridge.remnote.dialects import Feature
from trio_bridge.remnote.models import Item, Written, written
from trio_bridge.remnote.proof import Parent
from trio_bridge.remnote.rows import Others
from trio_bridge.remnote.session import Session
from trio_bridge.remnote.steps import Expected, Kind, Step
from trio_bridge.remnote.write import Write


def check_text(session: Session, text: str) -> None:
    """Refuse, or warn of, syntax that this plugin would store as something else."""
    dialect = session.dialect
    if markup.ID_REFERENCE.search(text):
        dialect.require(Feature.ID_REFERENCES, "link by [[Title]]")
    if dialect.has(Feature.MARKDOWN):
        return
    lines = list(markup.outline(text))
    literal = f"Plugin {dialect.version} stores text literally (0.9 reads Markdown), so"
    if any(markup.makes_card(line) for _, line in lines):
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
    expected = Expected(parent.children, await proof.expect(session, None, content))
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
            new = await proof.look_after(session, parent_id, expected)
            if not proof.has_doubles(new, expected):
                found = proof.find(new, expected, Others(frozenset(), ()))
    if found is None:
        session.warn("The lines were added, but their ids could not be read back.")
    found = found or ()
    return Written(tuple(note.rem_id for note in found), tuple(note.title for note in found))
