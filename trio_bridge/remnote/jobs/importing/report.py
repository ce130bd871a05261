"""What an import says: counts, and the few lines that need a person's eye."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Self

import trio
from attrs import frozen

from trio_bridge.outlines import card_syntax, spans
from trio_bridge.outlines.formats import DECKS
from trio_bridge.outlines.tree import Outline, OutlineLine
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.concurrency import each, paced
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan, link_by_title
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.titles import searchable
from trio_bridge.results import clip

MAX_LISTED_OF_A_KIND = 10
MAX_LINK_SEARCHES = 40
_LINK_SEARCH_SECONDS = 10
_MAX_QUOTED_BYTES = 120

# A statement's end, or a shift or comparison of a variable with a number.
_PROGRAM = re.compile(r"[;{]$|^(?:[a-z] (?:>>|<<|<>) [0-9]+|cout <<.*|cin >>.*)$")
_DIRECTIONS = {
    **dict.fromkeys((">>", "==", ":>", ";;"), "forward"),
    **dict.fromkeys(("<<", ":<"), "reverse"),
    **dict.fromkeys(("<>", "><", "::"), "bidirectional"),
}


RemarkKind = Literal[
    "otherBack",
    "accidentalCard",
    "stub",
    "unchanged",
    "notReadBack",
    "nearDuplicate",
    "otherOrder",
    "conflict",
    "unsure",
    "failed",
    "edited",
]


@frozen
class Remark:
    kind: RemarkKind
    line: int
    text: str
    detail: str
    file: str | None = None

    @classmethod
    def on(cls, kind: RemarkKind, line: OutlineLine, detail: str, text: str = "") -> Self:
        return cls(kind, line.number, text or quote(line.text), detail, quote(line.file) or None)


@frozen
class NewLines:
    under: str
    outline: str


@frozen
class NotInFile:
    rem_id: str
    text: str
    under: str
    descendants: int | None = None
    kept: str | None = None  # In a sync, why pruning leaves it.


@frozen(kw_only=True)
class ImportReport:
    """A plain import counts every line once: as added, there, in conflict or remaining."""

    parent_rem_id: str
    format: str
    dry_run: bool | None = None
    added: int | None = None
    would_add: int | None = None
    edited: int | None = None
    moved: int | None = None
    trashed: int | None = None
    already_there: int
    conflicts: int | None = None
    unsure: int | None = None
    failed: int | None = None
    remaining: int | None = None
    next: str | None = None
    exceptions: tuple[Remark, ...] = ()
    more_exceptions: dict[str, int] | None = None
    to_add: tuple[NewLines, ...] = ()
    more_to_add: int | None = None
    not_in_file: tuple[NotInFile, ...] = ()
    more_not_in_file: int | None = None
    diff: str | None = None
    more_diff: int | None = None


def shortlist(remarks: Iterable[Remark]) -> tuple[tuple[Remark, ...], dict[str, int] | None]:
    """The first few of each kind, and how many more there are."""
    counts: Counter[str] = Counter()
    listed = []
    for remark in sorted(remarks, key=lambda remark: (remark.file or "", remark.line)):
        counts[remark.kind] += 1
        if counts[remark.kind] <= MAX_LISTED_OF_A_KIND:
            listed.append(remark)
    counts.subtract(remark.kind for remark in listed)
    return tuple(listed), dict(+counts) or None


def quote(text: str) -> str:
    return clip(text, _MAX_QUOTED_BYTES)


def warn_of_source(comparison: Comparison, in_pieces: int) -> None:
    session, source = comparison.session, comparison.source
    if source.front_matter:
        session.warn(f"The {source.front_matter} lines of front matter are left out.")
    for remark in source.remarks:
        session.warn(remark)
    if in_pieces:
        session.warn(
            f"{in_pieces:,} of the lines are there as plain notes from an import that "
            "read the file line by line, and were left as they are. To have them read as "
            f"{source.format}, import under another note."
        )


def on_existing(comparison: Comparison, plan: Plan) -> Iterator[Remark]:
    for line, note in plan.conflicts.items():
        back = f"the back {quote(note.back)!r}" if note.back else "no back"
        detail = f"Not added: note {note.rem_id} has this front and {back}."
        yield Remark.on("otherBack", line, detail)
    shows_tags = comparison.session.abilities.has(Ability.VISIBLE_TAGS)
    for line, note in plan.there.items():
        if difference := _difference(line, note, shows_tags):
            detail = f"Note {note.rem_id} has this text, but {difference}. It was left as it is."
            yield Remark.on("unchanged", line, detail)


def _difference(line: OutlineLine, note: Item, shows_tags: bool) -> str | None:
    if note.line is not None and _hidden(note.line) != _hidden(line.text):
        return "hides other words" if _hidden(note.line) else "has no cloze"
    if line.text == note.title:
        return None
    direction = _DIRECTIONS.get(card_syntax.split_card(line.text).mark)
    if direction and note.card_direction and direction != note.card_direction:
        return f"is a {note.card_direction} card"
    has = {*(tag.name for tag in note.tags), *card_syntax.tag_names(note.headline)}
    lacks = [name for name in card_syntax.tag_names(line.text) if name not in has]
    return f"not the tag {quote(lacks[0])!r}" if lacks and shows_tags else None


def _hidden(line: str) -> list[str]:
    """The words in its clozes."""
    clozed = (span for span in spans.read(line) if span.cloze) if "{{" in line else ()
    return [word for span in clozed for word in re.findall(r"\w+", span.text)]


def accidental_cards(source: Outline, lines: Iterable[OutlineLine]) -> Iterator[Remark]:
    for line in lines:
        if source.format_of(line) in DECKS:
            continue  # Its columns made it a card.
        mark = card_syntax.split_card(line.relink(line.text, link_by_title)).mark
        if mark == "==" or (mark and _PROGRAM.search(line.text)):
            detail = f"{mark} makes this a card. If it is code, put it in backticks."
            yield Remark.on("accidentalCard", line, detail)


def not_read_back(lines: Iterable[OutlineLine]) -> Iterator[Remark]:
    detail = "Written, but no note there reads like it. Look: another import would add it again."
    return (Remark.on("notReadBack", line, detail) for line in lines)


async def stubs(comparison: Comparison, lines: Sequence[OutlineLine]) -> list[Remark]:
    """The links and tags that name no note, before any is written. Cancelling changes nothing."""
    session = comparison.session
    if not session.abilities.has(Ability.MARKDOWN):
        return []
    unknown = await _unknown_names(comparison, lines)
    found: dict[str, bool] = {}

    async def search(name: str) -> None:
        if searchable(name):
            try:
                hits = await session.notebook.all_hits(name)
            except RequestError:
                return  # It is only advice, so it must not stop the import.
            exists = any(
                card_syntax.bare(hit.title) == card_syntax.bare(name) for hit in hits.notes
            )
            if exists or hits.complete:
                found[name] = exists

    with trio.move_on_at(min(comparison.deadline, trio.current_time() + _LINK_SEARCH_SECONDS)):
        await each(search, list(unknown)[:MAX_LINK_SEARCHES])
    details = {
        False: "Search finds no note with this title, so RemNote makes an empty one.",
        None: "Not checked. If no note has this title, RemNote makes an empty one.",
    }
    return [
        Remark.on("stub", line, details[found.get(name)], f"[[{quote(name)}]]")
        for name, line in unknown.items()
        if not found.get(name)
    ]


async def _unknown_names(
    comparison: Comparison, lines: Sequence[OutlineLine]
) -> dict[str, OutlineLine]:
    """Each name's first use, unless a note that was read, or a line above it, has that title."""
    notes = [comparison.root, *(n for family in comparison.children.values() for n in family)]
    known = {note.title for note in notes} | {tag.name for note in notes for tag in note.tags}
    unknown: dict[str, OutlineLine] = {}
    async for line in paced(lines):
        # A deck's tags are meant to be made.
        in_deck = comparison.source.format_of(line) in DECKS
        mentions = spans.mentions(line.text)
        for name in (span.text for span in mentions if not (in_deck and span.kind == "tag")):
            if name not in known and name not in line.links and not name.startswith("id:"):
                unknown.setdefault(name, line)
        if "[[" not in card_syntax.split_card(line.text).front:
            known.add(comparison.texts[line].key[0])
    return unknown
