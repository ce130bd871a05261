"""Turns tag names into tags that the attached plugin will apply, making each missing one once.

Plugins before 0.15 look names up, and make the missing ones, themselves. For later plugins the
bridge must do both.
"""

import contextlib
import re
from collections.abc import AsyncIterator, Sequence

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.classic.dialects import Feature
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.step_sender import Write, turn
from trio_bridge.remnote.journal.steps import Kind, State, Step
from trio_bridge.remnote.models import Item, Page, Tag, convert, written
from trio_bridge.remnote.notes import tag_names
from trio_bridge.remnote.session import NoteNotFoundError, Session
from trio_bridge.remnote.titles import searchable
from trio_bridge.results import clip

# The plugin has no way to escape these.
_INLINE_MARKUP = re.compile(r"\[\[.+\]\]|\{\{.+\}\}|\[.+\]\(.+\)|`.+`|\*[^\s*].*\*")
_ID = re.compile(r"[A-Za-z0-9]{17}")


class Named:
    """The tags that some names mean."""

    def __init__(self, write: Write) -> None:
        self._write = write
        self.tags: list[Tag] = []
        # Names that the plugin itself will make into tags, at the first request that uses them.
        self.missing: tuple[str, ...] = ()
        self._made: list[str] = []
        self._maybe_nested: dict[str, list[Item]] = {}

    async def add(self, name: str, turns: contextlib.AsyncExitStack) -> None:
        """Any turn that must last until the tag is applied joins `turns`.

        Cancelling keeps a tag that was made.
        """
        if self._write.session.dialect.has(Feature.TAG_IDS):
            await self._find_or_make(name)
        else:
            await self._leave_to_plugin(name, turns)

    async def created(self) -> tuple[str, ...]:
        """Once the tags are applied, the names that were new. Cancelling changes nothing."""
        session = self._write.session
        made = [*self._made, *self.missing]
        with contextlib.suppress(CallError):  # The write is done, whatever this finds.
            for name, before in self._maybe_nested.items():
                if len(await _as_the_plugin_finds(session, name)) > len(before):
                    made.append(name)
        for name in made:
            if not searchable(name):
                session.warn(
                    f"RemNote's search may miss a name as short as {name!r}, so a tag of that "
                    "name may have existed already."
                )
        return tuple(made)

    async def _leave_to_plugin(self, name: str, turns: contextlib.AsyncExitStack) -> None:
        write = self._write
        self.tags.append(Tag(name=name))
        found = await _as_the_plugin_finds(write.session, name)
        if not (found and write.session.dialect.has(Feature.PARENTS)):
            # Two requests at once would each make the tag.
            await turns.enter_async_context(_turn_for(write, name))
            # A request that timed out has given up its turn, but may be running still.
            if not found and (running := await write.journal.unanswered_tagging(name)):
                await write.wait_for(running)
                if not await _has_appeared(write, name):
                    await write.resolve(await write.journal.refresh(running))
            if found:
                self._maybe_nested[name] = found
            elif not await _exists_unseen(write.session, write.journal, name):
                write.facts[f"new tag {name}"] = True
        if write.facts.get(f"new tag {name}"):
            self.missing += (name,)

    async def _find_or_make(self, name: str) -> None:
        write = self._write
        step_name = step_name_of(name)
        note = await tag_names.find(write.session, write.journal, name)
        if note is None:
            async with _turn_for(write, name):
                if doubtful := await write.journal.doubtful_tag(name):
                    await write.resolve(doubtful)
                if running := await write.journal.unanswered_tagging(name):
                    await write.resolve(running)  # It was left to the plugin, before an update.
                note = await tag_names.known_by_id(write.session, write.journal, name)
                note = note or await _make(write, name, step_name)
        # By the time of a repeat, search may show an older tag, which is the user's own.
        ours = write.attempted(step_name) and (
            written(write.attempts[step_name].answer).rem_ids[:1] in ((), (note.rem_id,))
        )
        if ours or note.title == tag_names.placeholder(name):
            await _tidy(write, note, name)
        if ours:
            self._made.append(name)
        self.tags.append(Tag(tag_rem_id=note.rem_id, name=name))


@contextlib.asynccontextmanager
async def by_name(write: Write, given: Sequence[str]) -> AsyncIterator[Named]:
    """Find or make each tag, for a block that applies them.

    Cancelling keeps the tags already made, for the plugin cannot delete. A repeat uses them.
    """
    named = Named(write)
    cleaned = tag_names.clean_names(given)
    async with contextlib.AsyncExitStack() as turns:
        for name in sorted(cleaned):  # One order for all, so that no two calls wait on each other.
            await named.add(name, turns)
        named.tags.sort(key=lambda tag: cleaned.index(tag.name))
        yield named


def step_name_of(name: str) -> str:
    """The name of the step that makes this tag."""
    return f"new tag {name!r}"


def _turn_for(write: Write, name: str) -> contextlib.AbstractAsyncContextManager[None]:
    return turn(write.session, write.link, f"tag {name}")


async def _as_the_plugin_finds(session: Session, name: str) -> list[Item]:
    """Its own look-up goes by the exact characters, spaces and accents' encoding included."""
    return [note for note in await tag_names.search(session, name) if note.title == name]


async def _has_appeared(write: Write, name: str) -> bool:
    session = write.session
    found = await _as_the_plugin_finds(session, name)
    return bool(found) or await _exists_unseen(session, write.journal, name, suspected=True)


async def _exists_unseen(
    session: Session, journal: Journal, name: str, suspected: bool = False
) -> bool:
    """Whether a plugin that looks names up itself will find a tag that search did not show."""
    made = bool(await journal.made_tags(name))
    suspected = suspected or made or not searchable(name)
    if suspected and session.dialect.has(Feature.SEARCH_BY_TAG):
        # This needs no index, and unlike the journal it knows of a tag that has been deleted.
        payload = session.dialect.tagged(Tag(name=name)) | {"limit": 1}
        with contextlib.suppress(CallError):
            return bool(convert(await session.ask("search_by_tag", payload), Page).results)
    return made


def check_new_name(name: str) -> None:
    """Refuse a name that the bridge cannot give to a tag that it makes."""
    if _INLINE_MARKUP.search(name):
        raise refuse(
            f"There is no tag {name!r}, and RemNote would read that name as markup if it were "
            "made. Use a plain name."
        )


async def check_no_ids(session: Session, given: Sequence[str]) -> None:
    """Refuse an id, which would become the name of a new tag. Cancelling changes nothing."""
    for name in filter(_ID.fullmatch, given):
        with contextlib.suppress(NoteNotFoundError):
            title = clip((await session.note(name)).title, tag_names.MAX_TAG_NAME_LENGTH)
            raise refuse(f"{name!r} is the id of {title!r}. Give tags by name here.")


async def check_names(write: Write, given: Sequence[str]) -> None:
    """Refuse a name before the call's first step, as the corrected call would send all anew.

    Cancelling changes nothing.
    """
    await check_no_ids(write.session, tag_names.clean_names(given))
    if write.session.dialect.has(Feature.TAG_IDS):
        for name in filter(_INLINE_MARKUP.search, tag_names.clean_names(given)):
            if await tag_names.find(write.session, write.journal, name) is None:
                check_new_name(name)


async def _make(write: Write, name: str, step_name: str) -> Item:
    check_new_name(name)
    # A new note's title is parsed, and "1. in >> out" would become a card. Retitling is not.
    parsed = card_syntax.without_block_marks(name) != name or card_syntax.makes_card(name)
    # An empty parentId overrides the user's default parent.
    payload = {"title": tag_names.placeholder(name) if parsed else name, "parentId": ""}
    step = Step(
        name=step_name, kind=Kind.NEW_TAG, request=("create_note", payload), new_tags=(name,)
    )
    earlier = write.attempts.get(step_name)
    gone = earlier is not None and earlier.state is State.DONE
    made = written(await write.step(step, again=gone)).rem_ids
    if not made:
        raise CallError(Failure.UNKNOWN, f"The plugin gave no id for the new tag {name!r}.")
    return await write.session.note(made[0])


async def _tidy(write: Write, note: Item, name: str) -> None:
    """Give a tag that we made its real title, and take the user's auto-tag off it."""
    target = note.rem_id
    if note.title == tag_names.placeholder(name):
        request = "update_note", {"remId": target, "title": name}
        await write.step(
            Step(name=f"title of tag {name!r}", kind=Kind.TITLE, request=request, target=target)
        )
    if note.tags:
        request = write.session.dialect.retag(target, (), note.tags)
        await write.step(
            Step(name=f"auto-tag off {name!r}", kind=Kind.TAGS, request=request, target=target)
        )
