"""Rich text as Markdown, with the titles of the notes that it refers to.

Cancelling leaves nothing behind.
"""

from collections.abc import Iterable
from typing import Self

from trio_bridge.remnote.bundled import rich_text
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.rich_text import RichText
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.models import Reference

# A title may itself hold references, and those theirs.
_NESTING = 4


class Texts:
    def __init__(self, titles: dict[str, str]) -> None:
        self.titles = titles

    @classmethod
    async def of(cls, client: Client, texts: Iterable[RichText]) -> Self:
        """Ready to show these."""
        levels: list[dict[str, RichText]] = []
        for _ in range(_NESTING):
            ids = [i async for text in paced(texts) for i in rich_text.referenced_ids(text)]
            found = await client.records(i for i in ids if not any(i in seen for seen in levels))
            levels.append({i: rich_text.sides(note.text, None)[0] for i, note in found.items()})
            texts = levels[-1].values()
        titles: dict[str, str] = {}
        fronts = [front for level in reversed(levels) for front in level.items()]
        for _ in range(2):  # A title may refer to another of its own level.
            async for rem_id, text in paced(fronts):
                titles[rem_id] = rich_text.plain(text, titles)
        return cls(titles)

    def shown(self, text: RichText) -> str:
        return rich_text.title(text, self.titles)

    def references(self, text: RichText) -> tuple[Reference, ...]:
        ids = rich_text.referenced_ids(text)
        return tuple(Reference(self.titles[i], i) for i in ids if i in self.titles)
