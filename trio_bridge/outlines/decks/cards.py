"""Makes an outline of a deck's notes: a card for each, under a heading for its deck.

A back with a list or a table gives a card that its children answer. A row with one side is a plain
note, a reversed note is one two-way card, and the tag `a::b` becomes `a/b`. A lone default deck
gives no heading.
"""

# ruff: noqa: SIM905  # As lists, the words below would take a line each.

from collections import defaultdict
from collections.abc import Sequence

from trio_bridge.outlines import anki_clozes
from trio_bridge.outlines.decks import columns
from trio_bridge.outlines.decks.note import Note
from trio_bridge.outlines.fields import Field, read_field
from trio_bridge.outlines.html_text import looks_like_html
from trio_bridge.outlines.spelling import finished, literal, tag
from trio_bridge.outlines.tree import Outline, OutlineLine

FROM_ANKI = "Anki's review history and media are not carried over, so added cards start as new."

_DEFAULT_DECKS = frozenset(
    "default,standard,standaard,par défaut,predeterminado,por defecto,padrão,predefinito,domyślna,"
    "по умолчанию,デフォルト,默认,系统默认,預設,기본".split(",")
)
_DEEPEST_HEADING = 3  # RemNote has no smaller one.
_WITH_CHILDREN = {">>": ">>>", "<<": "<<<", "<>": "<><"}

_ONE_SIDED = "These have only one side, so they are plain notes and not cards"
_FURTHER = "Further fields go under their card (--columns chooses the front, the back and the rest)"
_MEDIA = "Sounds are left out, and an image gives only its name"
_OCCLUSION = "Image occlusions are left out, since they are nothing without their image"
_HTML = "HTML was taken for formatting (a first line of #html:false keeps it as text)"


def as_outline(
    notes: Sequence[Note],
    choice: str | None,
    html: bool | None,
    remarks: Sequence[str] = (),
    unit: str = "line",
) -> Outline:
    """With `html` None, each field shows for itself whether it is HTML."""
    if picked := columns.chosen(choice):
        remarks = [*remarks, *columns.choose(notes, picked)]
    cards = _Cards(html)
    root = OutlineLine(0, "")
    headings: dict[tuple[OutlineLine, str], OutlineLine] = {}
    decks = {"": root}
    if len(names := {note.deck for note in notes}) == 1:
        decks |= {name: root for name in names if name.casefold() in _DEFAULT_DECKS}
    for note in notes:
        if line := cards.line(note):
            if note.deck not in decks:
                decks[note.deck] = _heading(root, note.deck, headings)
            decks[note.deck].children.append(line)
    found = [f"{what}: {listed(unit, numbers)}." for what, numbers in cards.remarks.items()]
    return Outline(root.children, remarks=(*remarks, *found))


def listed(unit: str, numbers: Sequence[int]) -> str:
    """Such as `lines 2, 3, 5 and 12 more`."""
    numbers = list(dict.fromkeys(numbers))
    more = f" and {len(numbers) - 3:,} more" if len(numbers) > 3 else ""
    return f"{unit}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:3]))}{more}"


def _heading(
    parent: OutlineLine, deck: str, made: dict[tuple[OutlineLine, str], OutlineLine]
) -> OutlineLine:
    for name in filter(None, (" ".join(part.split()) for part in deck.split("::"))):
        key = (parent, name.casefold())
        if key not in made:
            level = min(parent.heading + 1, _DEEPEST_HEADING)
            made[key] = OutlineLine(0, finished(literal(name)), level)
            parent.children.append(made[key])
        parent = made[key]
    return parent


class _Cards:
    def __init__(self, html: bool | None) -> None:
        self._html = html
        self.remarks: dict[str, list[int]] = defaultdict(list)

    def line(self, note: Note) -> OutlineLine | None:
        if "::image-occlusion:" in note.field(0):
            self.remarks[_OCCLUSION].append(note.number)
            return None
        fields = {place: self._read(note, text) for place, text in enumerate(note.fields) if text}
        front = _side([fields.pop(place) for place in note.front if place in fields])
        is_cloze = note.has_clozes and any(
            anki_clozes.OPENING.search(note.field(place)) for place in note.front
        )
        back = None if is_cloze or note.back is None else fields.pop(note.back, None)
        answer = _side([back]) if back else ""
        further = [(place, field) for place, field in fields.items() if field.text]
        if not (front or answer or further):
            return None
        line = OutlineLine(note.number, front or answer, last=note.last, guid=note.guid)
        tags = "".join(f" {_tag(name)}" for name in dict.fromkeys(note.tags))
        if front and back and len(back.items) > 1:
            line.text += f"{tags} {_WITH_CHILDREN[note.mark]}"
            _add_items(line, back.items)
        elif front and answer:
            line.text += f" {note.mark} {answer}{tags}"
        else:
            line.text = (line.text or _named(note, *further.pop(0))) + tags
            if not is_cloze:
                self.remarks[_ONE_SIDED].append(note.number)
        line.text = finished(line.text)
        line.children += [
            OutlineLine(note.number, finished(_named(note, *each))) for each in further
        ]
        if further and not is_cloze:
            self.remarks[_FURTHER].append(note.number)
        return line

    def _read(self, note: Note, text: str) -> Field:
        html = looks_like_html(text) if self._html is None else self._html
        field = read_field(text, html, note.has_clozes)
        if html and self._html is None:
            self.remarks[_HTML].append(note.number)
        if field.media:
            self.remarks[_MEDIA].append(note.number)
        return field


def _side(fields: list[Field]) -> str:
    """A side that is only a sound gives its name, or the card would lose that side."""
    text = " ".join(field.text for field in fields if field.text)
    return text or " ".join(literal(name) for field in fields for name in field.media)


def _named(note: Note, place: int, field: Field) -> str:
    name = " ".join("".join(note.names[place : place + 1]).split()).rstrip(":")
    is_extra = place == note.back or not name
    return field.text if is_extra else f"{literal(name + ':')} {field.text}"


def _tag(name: str) -> str:
    """Anki nests tags with `::`, which RemNote could take for a card."""
    return tag(name.replace("::", "/"))


def _add_items(card: OutlineLine, items: Sequence[tuple[int, str]]) -> None:
    path = [(-1, card)]
    for depth, text in items:
        while path[-1][0] >= depth:
            path.pop()
        line = OutlineLine(card.number, finished(text))
        path[-1][1].children.append(line)
        path.append((depth, line))
