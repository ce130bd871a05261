"""A subtree as Markdown that can be imported again."""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.card_syntax import BLANK_PARENT
from trio_bridge.outlines.reading import MAX_CHARACTERS, MAX_LINES
from trio_bridge.remnote.abilities import Feature
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.models import Extra, Item
from trio_bridge.remnote.note_lines import LINE_BREAK, exported, line_of
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip

# Tags and aliases are read only to say that they are left out.
_EXTRAS = Extra.MARKS | Extra.TAGS | Extra.ALIASES
_NEVER_EXPORTED = (
    "An export has no table cells (--format csv writes those), portals, colours, image sizes or "
    "review history. Audio and video come back as links, documents as plain notes, and references "
    "by their titles."
)
_NEVER_SHOWN = (
    "An export has no table cells (--format csv writes those), and no marks of multi-line, list "
    "or multiple-choice cards, which come back as plain notes with children."
)
_TYPE_MARKS = {"concept": ":", "descriptor": ";"}


@frozen
class Export:
    rem_id: str
    path: str
    markdown: str


async def export(session: Session, given: str) -> Export:
    """Read all under a note, however long it takes. Cancelling leaves nothing behind."""
    root = await names.note(session, given)
    walk = session.notebook.walk(root, extras=_EXTRAS)
    lines: list[tuple[int, str]] = []
    counts: Counter[str] = Counter()
    examples: dict[str, Item] = {}
    while not walk.finished:
        notes = await session.notebook.advance(walk)
        async for level, note in paced(notes, lambda placed: placed[1].headline):
            lines.append((level, line := exported(note)))
            for loss in _losses(note, line):
                counts[loss] += 1
                examples.setdefault(loss, note)
        await session.progress(len(lines), None, f"Read {len(lines):,} notes")
    if unrendered := session.abilities.unrendered(root, _EXTRAS):
        session.warn(unrendered)
    session.warn(_NEVER_EXPORTED if session.abilities.offers(Feature.ALL_MARKS) else _NEVER_SHOWN)
    for loss, note in examples.items():
        example = clip(note.title, 60) or note.rem_id
        session.warn(f"{loss}: {counts[loss]:,} of the notes, such as {example!r}.")
    markdown = "".join(reversed(list(_bullets_backwards(lines))))
    if len(markdown) > MAX_CHARACTERS or markdown.count("\n") > MAX_LINES:
        session.warn(
            f"One import takes {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters, so this "
            "would have to be imported in parts."
        )
    chosen = session.resolved.get(given)
    return Export(root.rem_id, chosen.path if chosen else clip(root.title, 200), markdown)


def _bullets_backwards(lines: Sequence[tuple[int, str]]) -> Iterator[str]:
    """Going backwards, it is known by each note whether anything under it was written."""
    next_level = 0
    for level, line in reversed(lines):
        if text := line or (BLANK_PARENT if next_level > level else ""):
            bullet = "-" if text.strip("- ") else "*"  # Dashes alone would be a rule.
            yield f"{'  ' * level}{bullet} {text}\n"
            next_level = level


def _reads_as_markup(note: Item) -> bool:
    front = note.title.strip()
    if not (note.rem_id and front):
        return False
    return card_syntax.makes_card(front) or card_syntax.without_block_marks(f"- {front}") != front


def _losses(note: Item, line: str) -> Iterator[str]:
    """What the note loses on its way to this line."""
    if LINE_BREAK.search(line_of(note)):
        yield "Line breaks became spaces"
    if not line:
        yield f"Blank notes are left out, or if they have children written as {BLANK_PARENT}"
    elif line != LINE_BREAK.sub(" ", line_of(note)).strip():
        yield "Text that an import would refuse, such as a control character, was respelled"
    if note.tags or note.aliases:
        yield "Tags and aliases are left out, and with a table's tag the row's cells"
    if note.line is None:
        if note.card_direction and not note.back:
            yield "Cards that have their children for an answer lose their mark"
        if _reads_as_markup(note):
            yield "An import will read plain text as a card or heading"
    elif not card_syntax.split_card(line).mark.startswith(_TYPE_MARKS.get(note.rem_type, "")):
        yield "Concepts and descriptors that no mark fits come back as ordinary notes or cards"
