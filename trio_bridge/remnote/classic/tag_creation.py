"""Turns tag names into tags that the attached plugin will apply, making each missing one once.

Plugins before 0.15 look names up, and make the missing ones, themselves, so they must be sent a
tag's exact title. For later plugins the bridge must do both.
"""

import contextlib
from collections.abc import AsyncIterator, Sequence

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import MakeTag, Retitle
from trio_bridge.remnote.classic import setters, tag_search
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.replies import convert, written
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import Kind, State, Step
from trio_bridge.remnote.models import Item, Page, Tag, TagMatch
from trio_bridge.remnote.titles import case_warning, searchable


class NamedTags:
    """The tags that some names mean."""

    def __init__(self, client: Client, steps: StepSender) -> None:
        self._client = client
        self._steps = steps
        self.tags: list[Tag] = []
        # Names that the plugin itself will make into tags, at the first request that uses them.
        self.missing: tuple[str, ...] = ()
        self._made: list[str] = []
        self._maybe_nested: dict[str, Sequence[Item]] = {}
        self._similar: list[str] = []

    async def add(self, match: TagMatch, locks: contextlib.AsyncExitStack) -> None:
        """Any lock that must last until the tag is applied joins `locks`.

        Cancelling keeps a tag that was made.
        """
        self._similar += [*match.similar, match.title]
        if self._client.dialect.has(Ability.TAG_IDS):
            await self._find_or_make(match.title, match.note)
        else:
            await self._leave_to_plugin(match.title, match.namesakes, locks)

    async def created(self) -> tuple[str, ...]:
        """Once the tags are applied, the names that were new. Cancelling changes nothing."""
        client = self._client
        made = [*self._made, *self.missing]
        with contextlib.suppress(CallError):  # The write is done, whatever this finds.
            for name, before in self._maybe_nested.items():
                if len(await _as_the_plugin_finds(client, name)) > len(before):
                    made.append(name)
        for name in made:
            if warning := case_warning(name, self._similar):
                client.warn(warning)
            if not searchable(name):
                client.warn(
                    f"RemNote's search may miss a name as short as {name!r}, so a tag of that "
                    "name may have existed already."
                )
        return tuple(made)

    async def _leave_to_plugin(
        self, name: str, found: Sequence[Item], locks: contextlib.AsyncExitStack
    ) -> None:
        client, steps = self._client, self._steps
        self.tags.append(Tag(name=name))
        if not (found and client.dialect.has(Ability.PARENTS)):
            # Two requests at once would each make the tag.
            await locks.enter_async_context(steps.locks.hold(f"tag {name}"))
            # A request that timed out has given up its lock, but may be running still.
            if not found and (running := await steps.journal.unanswered_tagging(name)):
                await steps.wait_for(running)
                if not await _has_appeared(client, steps, name):
                    await steps.resolve(await steps.journal.refresh(running))
            if found:
                self._maybe_nested[name] = found
            elif not await _exists_unseen(client, steps.journal, name):
                steps.facts[f"new tag {name}"] = True
        if steps.facts.get(f"new tag {name}"):
            self.missing += (name,)

    async def _find_or_make(self, name: str, note: Item | None) -> None:
        client, steps = self._client, self._steps
        step_name = MakeTag(name).step_name
        if note is None:
            async with steps.locks.hold(f"tag {name}"):
                if doubtful := await steps.journal.doubtful_tag(name):
                    await steps.resolve(doubtful)
                if running := await steps.journal.unanswered_tagging(name):
                    await steps.resolve(running)  # It was left to the plugin, before an update.
                note = await tag_search.known_by_id(client, steps.journal, name)
                note = note or await _make(client, steps, name, step_name)
        # By the time of a repeat, search may show an older tag, which is the user's own.
        ours = steps.attempted(step_name) and (
            steps.attempts[step_name].rem_ids[:1] in ((), (note.rem_id,))
        )
        if ours or note.title == tag_search.placeholder(name):
            await _tidy(client, steps, note, name)
        if ours:
            self._made.append(name)
        self.tags.append(Tag(tag_rem_id=note.rem_id, name=name))


@contextlib.asynccontextmanager
async def by_name(
    client: Client, steps: StepSender, given: Sequence[str]
) -> AsyncIterator[NamedTags]:
    """Find or make each tag, for a block that applies them.

    Cancelling keeps the tags already made, for the plugin cannot delete. A repeat uses them.
    """
    named = NamedTags(client, steps)
    found = [await tag_search.match(client, steps.journal, name) for name in given]
    matches = {match.title: match for match in found}  # Two names may mean one tag.
    async with contextlib.AsyncExitStack() as locks:
        for title in sorted(matches):  # One order for all, so that no two calls wait on each other.
            await named.add(matches[title], locks)
        named.tags.sort(key=lambda tag: list(matches).index(tag.name))
        yield named


async def make_tag(
    client: Client, steps: StepSender, name: str, change: MakeTag, final: bool
) -> tuple[Tag, bool]:
    """Cancelling keeps a tag that was made."""
    async with by_name(client, steps, [change.name]) as named:
        return named.tags[0], bool(await named.created())


async def _as_the_plugin_finds(client: Client, name: str) -> list[Item]:
    """Its own look-up goes by the exact characters, spaces and accents' encoding included."""
    return [note for note in await tag_search.search(client, name) if note.title == name]


async def _has_appeared(client: Client, steps: StepSender, name: str) -> bool:
    found = await _as_the_plugin_finds(client, name)
    return bool(found) or await _exists_unseen(client, steps.journal, name, suspected=True)


async def _exists_unseen(
    client: Client, journal: Journal, name: str, suspected: bool = False
) -> bool:
    """Whether a plugin that looks names up itself will find a tag that search did not show."""
    made = bool(await journal.made_tags(name))
    suspected = suspected or made or not searchable(name)
    if suspected and client.dialect.has(Ability.SEARCH_BY_TAG):
        # This needs no index, and unlike the journal it knows of a tag that has been deleted.
        payload = client.dialect.tagged(Tag(name=name)) | {"limit": 1}
        with contextlib.suppress(CallError):
            return bool(convert(await client.ask("search_by_tag", payload), Page).results)
    return made


async def _make(client: Client, steps: StepSender, name: str, step_name: str) -> Item:
    if problem := client.dialect.tag_name_problem(name):
        raise refuse(problem)
    # A new note's title is parsed, and "1. in >> out" would become a card. Retitling is not.
    parsed = card_syntax.without_block_marks(name) != name or card_syntax.makes_card(name)
    # An empty parentId overrides the user's default parent.
    payload = {"title": tag_search.placeholder(name) if parsed else name, "parentId": ""}
    step = Step(
        name=step_name, kind=Kind.NEW_TAG, request=("create_note", payload), new_tags=(name,)
    )
    earlier = steps.attempts.get(step_name)
    gone = earlier is not None and earlier.state is State.DONE
    made = written(await steps.send(step, again=gone)).rem_ids
    if not made:
        raise CallError(Failure.UNKNOWN, f"The plugin gave no id for the new tag {name!r}.")
    return await client.note(made[0])


async def _tidy(client: Client, steps: StepSender, note: Item, name: str) -> None:
    """Give a tag that we made its real title, and take the user's auto-tag off it."""
    target = note.rem_id
    if note.title == tag_search.placeholder(name):
        await setters.retitle(client, steps, f"title of tag {name!r}", Retitle(target, name), False)
    if note.tags:
        request = client.dialect.retag(target, (), note.tags)
        await steps.send(
            Step(name=f"auto-tag off {name!r}", kind=Kind.TAGS, request=request, target=target)
        )
