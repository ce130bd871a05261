"""A subtree as Markdown that can be imported again."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.card_syntax import BLANK_PARENT
from trio_bridge.remnote.jobs.outline_cache import LINE_BREAK
from trio_bridge.remnote.models import Item, Placed
from trio_bridge.remnote.note_lines import line_of
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip


@frozen
class Export:
    rem_id: str
    path: str
    markdown: str


async def export(session: Session, given: str) -> Export:
    """Read all under a note, however long it takes. Cancelling leaves nothing behind."""
    root = await names.note(session, given)
    walk = session.notebook.walk(root)
    notes: list[Placed] = []
    while not walk.finished:
        notes += await session.notebook.advance(walk)
        await session.progress(len(notes), None, f"Read {len(notes):,} notes")
    session.warn(session.abilities.unrendered(root))
    for loss in _losses([note for _, note in notes]):
        session.warn(loss)
    chosen = session.resolved.get(given)
    path = chosen.path if chosen else clip(root.title, 200)
    return Export(root.rem_id, path, "".join(reversed(list(_lines_backwards(notes)))))


def _lines_backwards(notes: Sequence[Placed]) -> Iterator[str]:
    """Going backwards, it is known by each note whether anything under it was written."""
    next_level = 0
    for level, note in reversed(notes):
        line = LINE_BREAK.sub(" ", line_of(note)).strip()
        if text := line or (BLANK_PARENT if next_level > level else ""):
            yield f"{'  ' * level}- {text}\n"
            next_level = level


def _reads_as_markup(note: Item) -> bool:
    front = note.title.strip()
    if not (note.rem_id and front):
        return False
    return card_syntax.makes_card(front) or card_syntax.without_block_marks(f"- {front}") != front


def _losses(notes: Sequence[Item]) -> Iterator[str]:
    """What this export, and not the plugin, loses."""
    kinds = {
        "Line breaks became spaces": [n for n in notes if LINE_BREAK.search(n.headline)],
        f"Blank notes are left out, or if they have children written as {BLANK_PARENT}": [
            n for n in notes if not n.headline.strip()
        ],
        "Tags and aliases are left out": [n for n in notes if n.tags or n.aliases],
        "An import will read plain text as a card or heading": [*filter(_reads_as_markup, notes)],
    }
    for loss, affected in kinds.items():
        if affected:
            example = clip(affected[0].title, 60) or affected[0].rem_id
            yield f"{loss}: {len(affected):,} of the notes, such as {example!r}."
