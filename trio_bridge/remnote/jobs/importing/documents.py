"""Makes a folder's documents before their lines, so that a link finds its target in any order."""

import trio

from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import SetDocumentStatus
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan
from trio_bridge.remnote.session import Write


async def mark(write: Write, comparison: Comparison, plan: Plan) -> bool:
    """Make documents of the notes that this import made for them. Says whether there was time.

    Cancelling keeps those that were made, and the same call finishes the rest.
    """
    if not write.session.abilities.has(Ability.DOCUMENTS):
        return True
    for line, note in plan.there.items():
        name = f"document {note.rem_id}"
        if line.is_document and note.rem_id in comparison.made and note.rem_type != "document":
            await write.apply(name, SetDocumentStatus(note.rem_id, True, was_document=False))
            if trio.current_time() >= comparison.deadline:
                return False
    return True


def warn(comparison: Comparison, plan: Plan) -> None:
    """Say what this plugin cannot do for a folder."""
    session, missing = comparison.session, plan.missing()
    if not session.abilities.has(Ability.DOCUMENTS) and any(line.is_document for line in missing):
        session.warn("This plugin cannot make documents, so each file becomes a plain note.")
    if not session.abilities.has(Ability.ID_REFERENCES) and any(line.links for line in missing):
        session.warn(
            "This plugin links by title alone, so a link between files may lead to another note "
            "of the same title."
        )
