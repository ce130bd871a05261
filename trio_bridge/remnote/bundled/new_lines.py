"""Reads Markdown into the notes that it is to become.

Cancelling keeps the tags and stubs that were made for them.
"""

from collections.abc import Sequence

from attrs import frozen

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.bundled import content, markers, named_notes, rich_text_lines
from trio_bridge.remnote.bundled.content import Content, Setting
from trio_bridge.remnote.bundled.fingerprints import Traits
from trio_bridge.remnote.bundled.rich_text_lines import LIST_ITEM, MULTIPLE_CHOICE, Stored
from trio_bridge.remnote.bundled.sending import Writing


@frozen
class NewLine:
    """`text` has no indent or bullet. `prefix` goes before it, and is never read as syntax."""

    text: str
    parent: int | None = None
    tag_ids: tuple[str, ...] = ()
    is_document: bool = False
    aliases: tuple[str, ...] = ()
    prefix: str = ""

    @property
    def front(self) -> str:
        return card_syntax.split_card(card_syntax.without_block_marks(f"- {self.text}")).front


def parse(text: str, under_first: bool = False) -> list[NewLine]:
    """With `under_first`, these are to follow one line, as its children."""
    lines: list[NewLine] = []
    path: list[int | None] = [0 if under_first else None]
    for raw, (level, _) in zip(
        card_syntax.split_lines(text), card_syntax.outline(text), strict=True
    ):
        line = raw.strip()
        bullet = card_syntax.LIST_MARK.match(line)
        path[level + 1 :] = [len(lines) + under_first]
        lines.append(NewLine(line[bullet.end() :] if bullet else line, path[level]))
    return lines


class NewLines:
    """`answer` says what kind of answer the top lines are to the card above them, if any."""

    def __init__(
        self, writing: Writing, name: str, lines: Sequence[NewLine], answer: str | None
    ) -> None:
        self.lines = lines
        self.parents = [line.parent for line in lines]
        self.created_tags: dict[str, None] = {}
        self._writing = writing
        self._name = name
        self._answer = answer
        self._tags: dict[str, str] = {}
        self._firsts: dict[str, int] = {}  # The first line with each title.
        for number, line in enumerate(lines):
            self._firsts.setdefault(title := card_syntax.bare(line.front), number)
            markers.check_free(title, at_top_level=False)

    async def prepare(self, batch: range) -> None:
        for number in batch:
            text = self.lines[number].text
            for name in card_syntax.tag_names(text):
                if name not in self._tags:
                    self._tags[name] = await self._tag(name)
            for title in card_syntax.references(text):
                if not title.startswith("id:") and self._line_above(title, number) is None:
                    await named_notes.referred_to(self._writing, title)

    async def _tag(self, name: str) -> str:
        if name.startswith("id:"):
            return name.removeprefix("id:")
        tag, is_new = await named_notes.tag(self._writing, name)
        self.created_tags |= dict.fromkeys([tag.name] * is_new)
        return tag.tag_rem_id or ""

    def _line_above(self, title: str, number: int) -> int | None:
        first = self._firsts.get(card_syntax.tidy(title), number)
        return first if first < number else None

    def content(self, line: int, ids: Sequence[str]) -> Content:
        new, rem_id, stored = self.lines[line], ids[line], self.stored(line, ids)
        settings: list[Setting] = []
        if stored.direction:
            settings.append(content.direction(rem_id, stored.direction))
        if stored.answer == "choices":
            settings.append(content.powerup(rem_id, MULTIPLE_CHOICE))
        if stored.heading:
            settings.append(content.heading(rem_id, stored.heading))
        if answer := self._answer if new.parent is None else self.answer_of(new.parent):
            settings.append(content.card_item(rem_id))
            settings += [content.powerup(rem_id, LIST_ITEM)] * (answer == "list")
        settings += [content.document(rem_id, True)] * new.is_document
        tag_ids = dict.fromkeys([*new.tag_ids, *(self._tags[name] for name in stored.tags)])
        settings += [content.tag(rem_id, tag_id) for tag_id in tag_ids]
        settings += [content.alias(rem_id, [alias]) for alias in new.aliases]
        front = [new.prefix, *stored.front] if new.prefix else stored.front
        traits = Traits(
            direction=stored.direction,
            heading=stored.heading,
            is_document=new.is_document,
            tag_ids=[*tag_ids],
            aliases=[[alias] for alias in new.aliases],
        )
        return Content(front, stored.back, stored.type, settings, traits)

    def stored(self, line: int, ids: Sequence[str]) -> Stored:
        text, named = self.lines[line].text, {}
        for title in card_syntax.references(text):
            above = self._line_above(title, line)
            named[title] = self._writing.titled.get(title, "") if above is None else ids[above]
        return rich_text_lines.stored(text, named, self._writing.cloze_ids(f"{self._name} {line}"))

    def answer_of(self, line: int) -> str | None:
        """What kind of answer this line's children are, if they are one."""
        mark = card_syntax.split_card(self.lines[line].text).mark
        return rich_text_lines.stored(f"Q {mark}", {}, str).answer

    def remember_titles(self, ids: Sequence[str]) -> None:
        """Search is late to show these notes to the call's next lines."""
        for title, line in self._firsts.items():
            self._writing.titled.setdefault(title, ids[line])
