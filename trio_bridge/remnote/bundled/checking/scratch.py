"""The document in which facts are tried, and the ways to say that one does not hold.

Nothing here is journaled: these notes are nobody's, and there is nothing to repeat or undo.

Cancelling leaves the document, and the next check trashes it.
"""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

import trio

from trio_bridge.remnote.bundled import content, family, markers
from trio_bridge.remnote.bundled.calls import Call, call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.content import Setting
from trio_bridge.remnote.bundled.named_notes import lock_of
from trio_bridge.remnote.bundled.records import KEYS, Record, records
from trio_bridge.remnote.bundled.trash import trash_id
from trio_bridge.remnote.journal.locks import CallLocks

T = TypeVar("T")

TITLE = "trio-bridge plugin check scratch"
# Cards are reported to show up to 3.5 s late.
MAX_LAG_SECONDS = 10
_PAUSE_SECONDS = 0.25


class MismatchError(Exception):
    """RemNote does not do what the bridge relies on."""


class ShortfallError(Exception):
    """RemNote falls short in a way that the bridge allows for."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise MismatchError(otherwise)


async def once_shown(look: Callable[[], Awaitable[T]]) -> T | None:
    """Look until something is there, or give None. The plugin relays no events to wait on."""
    give_up = trio.current_time() + MAX_LAG_SECONDS
    while not (found := await look()):
        if trio.current_time() >= give_up:
            return None
        await trio.sleep(_PAUSE_SECONDS)
    return found


class Scratch:
    def __init__(self, client: Client, locks: CallLocks) -> None:
        self.client = client
        self.id = ""
        self._locks = locks
        self._made: list[str] = []
        self._seconds: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    async def open(self) -> None:
        """Trash the document of a check that was cut short, and make a new one."""
        for left in records([await self.client.one(markers.at_top_level(TITLE))]):
            if (left.text, left.parent) == ([TITLE], None):
                await self._trash(left.id, [])
        self.id = await self._top_level_note(TITLE)
        await self.client.one(content.document(self.id, True).write)

    async def close(self) -> list[str]:
        """Trash the document, and give the ids of all that went with it."""
        return await self._trash(self.id, self._made)

    async def run(self, *calls: Call) -> list[Any]:
        """Make these calls in order. A list of one method is timed."""
        started = trio.current_time()
        answers = await self.client.run(calls)
        if len({each.method for each in calls}) == 1:
            self._seconds[calls[0].method] += trio.current_time() - started
            self._counts[calls[0].method] += len(calls)
        return answers

    def milliseconds(self, method: str) -> float | None:
        """The mean time of one such call, the trip to the plugin included."""
        count = self._counts[method]
        return 1000 * self._seconds[method] / count if count else None

    async def create(self, texts: Sequence[str], parent: str) -> list[Record]:
        """Gives the notes as RemNote made them. Any that is wrong is then put right."""
        calls = [
            call("rem.createSingleRemWithMarkdown", markdown=t, parentId=parent) for t in texts
        ]
        notes = [*map(Record.of, await self.run(*(each.picking(*KEYS) for each in calls)))]
        self._made += [note.id for note in notes]
        for note, text in zip(notes, texts, strict=True):
            if note.parent != parent:
                await self.run(on(note.id, "setParent", parentId=parent))
            if note.text != [text]:
                await self.run(on(note.id, "setText", text=[text]))
        return notes

    async def add(self, *texts: str, under: str | None = None) -> list[str]:
        """The ids of new notes. Their texts must be nothing to RemNote's Markdown parser."""
        return [note.id for note in await self.create(texts, under or self.id)]

    async def set(self, setting: Setting) -> None:
        await self.run(setting.write)
        answer = await self.client.one(setting.read)
        method = setting.write.method
        expect(setting.holds(answer), f"After {method}, {setting.read.method} gave {answer!r}.")

    async def _top_level_note(self, title: str) -> str:
        made = await self.client.one(call("rem.createSingleRemWithMarkdown", markdown=title))
        if (note := Record.of(made)).text != [title]:
            await self.client.one(on(note.id, "setText", text=[title]))
        return note.id

    async def _trash(self, top: str, made: Sequence[str]) -> list[str]:
        async with self._locks.hold(lock_of(markers.TRASH_TITLE)):
            if (trash := await trash_id(self.client)) is None:
                trash = await self._top_level_note(markers.TRASH_TITLE)
                settings = content.document(trash, True), content.practice(trash, False)
                await self.client.run([setting.write for setting in settings])
        await self.client.one(on(top, "setParent", parentId=trash, positionAmongstSiblings=0))
        expect((await self.client.record(top)).parent == trash, f"{TITLE!r} was not moved.")
        notes = [top, *(made or (note.id for note in await family.descendants(self.client, top)))]
        await self.client.run([content.practice(note, False).write for note in notes])
        return notes
