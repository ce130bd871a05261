"""What the classic plugin can do of an `Edit`, which is to give a note a new front.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from trio_bridge.calls import refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.card_syntax import split_card
from trio_bridge.remnote import line_edits
from trio_bridge.remnote.abilities import Ability, Feature, require_bundled
from trio_bridge.remnote.changes import Edit, Edited, OldText, Retitle
from trio_bridge.remnote.classic import setters
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import State
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.note_lines import line_of

_UNSEEN = "The classic plugin cannot show clozes or images, so any in the old front are lost."


async def preview(client: Client, change: Edit) -> Edited:
    note = await client.note(change.rem_id)
    return _outcome(change, note, _front(client, change, note), resending=False)


async def edit(client: Client, steps: StepSender, name: str, change: Edit, final: bool) -> Edited:
    """Cancelling leaves the change in doubt once it is sent."""
    # The other plugin's step is of another kind, and may have changed more than the front.
    if earlier := steps.attempts.get(name):
        await steps.resolve(earlier)
    name = f"{name}, front"
    if steps.attempted(name) and steps.attempts[name].state is State.DONE:
        record = steps.attempts[name].undo or {}
        return Edited(was=record["was"], becomes=record["is"], changed=True, lasting=_UNSEEN)
    note = await client.note(change.rem_id)
    front = _front(client, change, note)
    outcome = _outcome(change, note, front, resending=steps.attempted(name))
    if outcome.changed:
        shown = front
        for rem_id in card_syntax.ID_REFERENCE.findall(front):
            shown = shown.replace(f"[[id:{rem_id}]]", f"[[{(await client.note(rem_id)).title}]]")
        retitle = Retitle(note.rem_id, front, OldText(note.title, shown, note.inline_refs))
        await setters.retitle(client, steps, name, retitle, final)
    return outcome


def _front(client: Client, change: Edit, note: Item) -> str:
    """Raises `UnsupportedError` if the edit asks for more than that."""
    old_heading, rest = line_edits.split_heading(line_of(note))
    heading, line = line_edits.split_heading(line_edits.line_after(change, line_of(note)))
    old, new = split_card(rest), split_card(line)
    for is_asked, lack in [
        (change.direction or new.mark != old.mark, "change the kind or direction of a card"),
        (new.back != old.back, "change the back of a card"),
        (split_card(note.title).mark, "edit a front that holds a card mark"),
        (heading != old_heading, "make a heading"),
        (card_syntax.makes_card(new.front), "edit a cloze"),
        (card_syntax.tag_names(new.front), "add a tag in an edit"),
    ]:
        if is_asked:
            require_bundled(client.dialect, Feature.EDIT, lack, "change only the front's words")
    if card_syntax.ID_REFERENCE.search(new.front):
        client.dialect.require(Ability.ID_REFERENCES, "link by [[Title]]")
    if not new.front:
        raise refuse("The edit would leave the note without text.")
    return heading + new.front


def _outcome(change: Edit, note: Item, front: str, resending: bool) -> Edited:
    was = line_of(note)
    differs = card_syntax.tidy(front) != card_syntax.tidy(note.title)
    if differs and not (resending and card_syntax.bare(front) == card_syntax.bare(note.title)):
        line_edits.check_expected(change, [was])
    changed = differs or resending
    becomes = front + was[len(note.title) :]
    return Edited(was=was, becomes=becomes, changed=changed, lasting=_UNSEEN if changed else None)
