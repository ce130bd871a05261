"""A note with all that a backup keeps of it. Its text is RemNote's own rich text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import Factory, evolve, frozen

RichText = list[Any]

# RemNote's codes for a list answer, multiple choice, disabled cards and a deck.
POWERUPS = ("i", "mc", "u", "de")

_DELETED = "[deleted reference]"


@frozen(kw_only=True)
class SavedNote:
    """These fields are the members of a backup's notes, as docs/backups.md has them."""

    id: str
    parent: str | None = None
    text: RichText
    back: RichText | None = None
    type: str | None = None
    direction: str | None = None
    practice: bool = True
    answer: bool = False  # It is a line of the answer to its parent's card.
    heading: str | None = None
    document: bool = False
    powerups: list[str] = Factory(list)
    deck: str | None = None  # A deck's status, such as Paused.
    column: str | None = None  # Its type, if it is a table's column.
    aliases: list[RichText] = Factory(list)
    tags: list[str] = Factory(list)
    cells: dict[str, RichText] = Factory(dict)  # By the column's id.
    cards: list[dict[str, Any]] = Factory(list)

    @property
    def texts(self) -> list[RichText]:
        return [self.text, self.back or [], *self.aliases, *self.cells.values()]

    @property
    def references(self) -> list[str]:
        return [rem_id for text in self.texts for rem_id in references_in(text)]

    @property
    def links(self) -> list[str]:
        """The ids of the notes that it refers to, and of its tags and columns."""
        return [*self.references, *self.tags, *self.cells]

    def relinked(self, ids: Mapping[str, str], titles: Mapping[str, str]) -> "SavedNote":
        """With these new ids. A reference without one becomes text, and a tag or cell goes."""

        def text(rich: RichText) -> RichText:
            return [_relinked(part, ids, titles) for part in rich]

        return evolve(
            self,
            text=text(self.text),
            back=self.back and text(self.back),
            aliases=[*map(text, self.aliases)],
            tags=[*dict.fromkeys(ids[tag] for tag in self.tags if tag in ids)],
            cells={ids[key]: text(value) for key, value in self.cells.items() if key in ids},
        )


@frozen
class Saved:
    """Parents come before their children, and siblings in order."""

    notes: Sequence[SavedNote]
    titles: Mapping[str, str]  # Of the notes that they link to, by id.
    unseen: Sequence[str] = ()  # Says what RemNote would not show.


def references_in(rich: RichText) -> list[str]:
    return [rem_id for part in rich for rem_id in _targets(part)]


def words(rich: RichText | None, titles: Mapping[str, str]) -> str:
    """What a text says, which stays the same when it is relinked."""
    said = (part if isinstance(part, str) else _said(part, titles) for part in rich or ())
    return " ".join("".join(said).split())


def _is_reference(part: Any) -> bool:
    return isinstance(part, dict) and part.get("i") in ("q", "g") and bool(part.get("_id"))


def _targets(part: Any) -> Iterator[str]:
    if _is_reference(part):
        yield part["_id"]
    elif isinstance(part, dict) and part.get("qId"):  # Words that link to a note.
        yield part["qId"]


def _said(element: dict[str, Any], titles: Mapping[str, str]) -> str:
    if not _is_reference(element):
        return str(element.get("text") or element.get("url") or "")
    if element["_id"] in titles:
        return titles[element["_id"]]
    return words(element.get("textOfDeletedRem"), {}) or _DELETED


def _relinked(part: Any, ids: Mapping[str, str], titles: Mapping[str, str]) -> Any:
    old = next(_targets(part), None)
    if old is None or ids.get(old) == old:
        return part
    # A restored alias has a new id, which RemNote does not tell.
    rest = {key: value for key, value in part.items() if key not in ("aliasId", "qId")}
    if old in ids:
        return rest | {"_id" if _is_reference(part) else "qId": ids[old]}
    if not _is_reference(part):
        return rest
    title = _said(part, titles)
    return {"i": "m", "text": title, "cId": part["cId"]} if part.get("cId") else title
