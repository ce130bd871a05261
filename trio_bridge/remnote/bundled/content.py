"""What a note is to hold: the calls that write it, and the reads that bear it out.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import Factory, frozen

from trio_bridge.remnote.bundled import fingerprints, rich_text
from trio_bridge.remnote.bundled.calls import Call, on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.fingerprints import Traits
from trio_bridge.remnote.bundled.records import Record, ids_in
from trio_bridge.remnote.bundled.sending import Sending, not_kept


@frozen
class Setting:
    """One thing about a note, for which twice equals once. `holds` judges the answer to `read`."""

    what: str
    write: Call
    read: Call
    holds: Callable[[Any], bool]


@frozen
class Content:
    text: list[Any]
    back: list[Any] | None = None
    type: int | None = None
    settings: Sequence[Setting] = ()
    traits: Traits = Factory(Traits)  # What the settings bring about.

    @property
    def fingerprint(self) -> str:
        return fingerprints.of_note(self.text, self.back, self.type, self.traits)

    def calls(self, rem_id: str) -> list[Call]:
        """For a note that holds only its marker. The text is last, and says that all is there."""
        calls = [] if self.back is None else [on(rem_id, "setBackText", backText=self.back)]
        calls += [on(rem_id, "setType", type=self.type)] if self.type else []
        calls += [setting.write for setting in self.settings]
        return [*calls, on(rem_id, "setText", text=self.text)]

    def fault(self, note: Record | None) -> str | None:
        if note is None or not rich_text.same(self.text, note.text):
            return "text"
        if not rich_text.same(self.back or [], note.back or []):
            return "back"
        return "type" if self.type not in (None, note.type) else None


async def unmet(client: Client, settings: Sequence[Setting]) -> list[Setting]:
    answers = await client.run([setting.read for setting in settings])
    return [s for s, answer in zip(settings, answers, strict=True) if not s.holds(answer)]


async def bring_about(sending: Sending, settings: Sequence[Setting], *guards: Call) -> None:
    """Write these and read them back. Cancelling keeps those that were written."""
    await sending.run([*guards, *(setting.write for setting in settings)])
    for setting in await unmet(sending.client, settings):
        raise not_kept(setting.read.args["remId"], setting.what)


async def faults(client: Client, contents: Mapping[str, Content]) -> dict[str, str]:
    """For each note, by id, that does not hold its content, something that it lacks."""
    notes = await client.records(contents)
    settings = await unmet(client, [s for content in contents.values() for s in content.settings])
    found = {setting.read.args["remId"]: setting.what for setting in settings}
    return found | {i: what for i, c in contents.items() if (what := c.fault(notes.get(i)))}


def direction(rem_id: str, value: str) -> Setting:
    write = on(rem_id, "setPracticeDirection", direction=value)
    return Setting("direction", write, on(rem_id, "getPracticeDirection"), lambda v: v == value)


def heading(rem_id: str, size: str) -> Setting:
    write = on(rem_id, "setFontSize", fontSize=size)
    return Setting("heading size", write, on(rem_id, "getFontSize"), lambda v: v == size)


def card_item(rem_id: str) -> Setting:
    write = on(rem_id, "setIsMultilineCard", isCardItem=True)
    return Setting("part in its parent's card", write, on(rem_id, "isMultilineCard"), bool)


def powerup(rem_id: str, code: str) -> Setting:
    write, read = (on(rem_id, method, powerupCode=code) for method in ("addPowerup", "hasPowerup"))
    return Setting("kind of card", write, read, bool)


def document(rem_id: str, wanted: bool) -> Setting:
    write = on(rem_id, "setIsDocument", isDocument=wanted)
    return Setting("document status", write, on(rem_id, "isDocument"), lambda v: bool(v) == wanted)


def practice(rem_id: str, wanted: bool) -> Setting:
    write = on(rem_id, "setEnablePractice", enablePractice=wanted)
    read = on(rem_id, "getEnablePractice")
    return Setting("practice setting", write, read, lambda v: bool(v) == wanted)


def tag(rem_id: str, tag_id: str, wanted: bool = True) -> Setting:
    write = on(rem_id, "addTag" if wanted else "removeTag", tagId=tag_id)
    read = on(rem_id, "getTagRems").picking("_id")
    return Setting("set of tags", write, read, lambda tags: (tag_id in ids_in(tags)) == wanted)


def alias(rem_id: str, text: list[Any]) -> Setting:
    def holds(answer: Any) -> bool:
        return any(rich_text.same(text, own) for own in alias_texts(answer))

    write = on(rem_id, "getOrCreateAliasWithText", aliasText=text).picking("text")
    return Setting("set of aliases", write, on(rem_id, "getAliases").picking("text"), holds)


def alias_texts(answer: Any) -> list[list[Any]]:
    return [found.get("text") or [] for found in answer or () if found]
