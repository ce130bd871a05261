"""Compares text that was written with text that is read, and writes old text again.

Cancelling leaves nothing behind.
"""

import re
from collections.abc import Sequence

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.models import Reference
from trio_bridge.remnote.session import Session


def with_titles(text: str, links: Sequence[Reference]) -> str:
    """The text with its references by id as a read shows them."""
    titles = {link.target_rem_id: f"[[{link.text}]]" for link in links}
    return card_syntax.ID_REFERENCE.sub(lambda found: titles.get(found[1], found[0]), text)


def reads_as(written: str, read: str) -> bool:
    """Whether a read shows what was written. Unlike a landing check, it minds formatting."""
    one, other = (card_syntax.starred(card_syntax.shown(text)) for text in (written, read))
    return one == other


class Rewriter:
    """Turns text as it was read into text that brings it back, and makes no stub note."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._exists: dict[str, bool] = {}

    async def living(self, links: Sequence[Reference]) -> tuple[Reference, ...]:
        """Those whose notes still exist. Only these come back as references."""
        unknown = dict.fromkeys(link.target_rem_id for link in links)
        await each(self._look_up, [rem_id for rem_id in unknown if rem_id not in self._exists])
        return tuple(link for link in links if self._exists[link.target_rem_id])

    async def text(self, read: str, links: Sequence[Reference]) -> str:
        abilities = self._session.abilities
        if not abilities.has(Ability.MARKDOWN):
            return read
        spellings = {f"[[{link.text}]]": link.text.replace("[[", "[ [") for link in links}
        for link in await self.living(links):
            target = f"id:{link.target_rem_id}" if abilities.has(Ability.ID_REFERENCES) else None
            spellings[f"[[{link.text}]]"] = f"[[{target or link.text}]]"
        # Any other brackets were plain text, and the plugin has no way to escape them.
        if card_syntax.references(read) or card_syntax.tag_names(read) or "[[id:" in read:
            spellings["[["] = "[ ["
        if not spellings:
            return read
        longest_first = sorted(spellings, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, longest_first)), lambda m: spellings[m[0]], read)

    async def _look_up(self, rem_id: str) -> None:
        try:
            await self._session.notebook.note(rem_id)
        except NoteNotFoundError:
            self._exists[rem_id] = False
        else:
            self._exists[rem_id] = True
