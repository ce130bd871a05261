"""Rich text as Markdown, with the titles of the notes that it refers to.

Cancelling leaves nothing behind.
"""

from collections.abc import Iterable
from typing import Any, Self

from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.models import Reference

# A title may itself hold references, and those theirs.
_NESTING = 4


def _targets(text: list[Any]) -> list[str]:
    return [piece["_id"] for piece in text if isinstance(piece, dict) and piece.get("i") == "q"]


def _plain(text: list[Any], titles: dict[str, str], form: str = "{}") -> str:
    return "".join(
        piece
        if isinstance(piece, str)
        else form.format(titles.get(piece["_id"], ""))
        if piece.get("i") == "q"
        else piece.get("text", "")
        for piece in text
    )


class Texts:
    def __init__(self, titles: dict[str, str]) -> None:
        self.titles = titles

    @classmethod
    async def of(cls, client: Client, texts: Iterable[list[Any]]) -> Self:
        """Ready to show these."""
        levels: list[dict[str, list[Any]]] = []
        for _ in range(_NESTING):
            ids = [i async for text in paced(texts) for i in _targets(text)]
            found = await client.records(i for i in ids if not any(i in seen for seen in levels))
            levels.append({rem_id: record.text for rem_id, record in found.items()})
            texts = levels[-1].values()
        titles: dict[str, str] = {}
        fronts = [front for level in reversed(levels) for front in level.items()]
        for _ in range(2):  # A title may refer to another of its own level.
            async for rem_id, text in paced(fronts):
                titles[rem_id] = _plain(text, titles)
        return cls(titles)

    def shown(self, text: list[Any]) -> str:
        return _plain(text, self.titles, "[[{}]]")

    def references(self, text: list[Any]) -> tuple[Reference, ...]:
        ids = dict.fromkeys(_targets(text))
        return tuple(Reference(self.titles[i], i) for i in ids if i in self.titles)
