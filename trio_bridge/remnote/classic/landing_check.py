"""Finds out by reading whether lines landed under a parent, when their reply never came.

Finding them proves that they did. Not finding them proves nothing: the request may be running yet.

They count as found when every one, with its nested lines and visible tags, is among the children
that are new since just before sending, and no other entry can claim them. Plugin 0.6 gives no ids,
so it has no check. Text for the daily document, a note without a parent, a new tag and a
replacement are settled only by a late reply.

After an error that may have come midway, a step is sent again only if a check shows that nothing
landed, or with `force`. Before 0.9 a new note starts at the top level, so no check can show that.

Cancelling leaves nothing behind.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import trio
from attrs import evolve

from trio_bridge.calls import Failure
from trio_bridge.link.outcomes import Cause
from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.tree import walk
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic import child_listing, dummy_note, sent_text
from trio_bridge.remnote.classic.child_listing import PAGE_SIZE, Listing
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.dialects import Dialect
from trio_bridge.remnote.concurrency import each, paced
from trio_bridge.remnote.errors import NoteNotFoundError, RequestError
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.rows import Others
from trio_bridge.remnote.journal.steps import Attempt, Ending, Expected, State
from trio_bridge.remnote.models import Item, Parent, Reference
from trio_bridge.remnote.note_lines import key_of_note

# Under a wider parent, or for more lines, a check would cost too much.
MAX_CHECKED_CHILDREN = 500
MAX_CHECKED_LINES = 10_000
# The time for listing a wide parent's children, before a write and after it.
MAX_SECONDS_BEFORE = 2
MAX_SECONDS_AFTER = 10

Lines = Sequence[tuple[int, str, str]]


async def read_before(client: Client, rem_id: str) -> Parent:
    """Check a parent, and list its children if that can be done: a write needs only the first."""
    try:
        if client.dialect.has(Ability.LIST_CHILDREN):
            width = await child_listing.width(client, rem_id)
            if width > PAGE_SIZE:
                return await _read_wide(client, rem_id, width)
        if client.dialect.has(Ability.CHILD_IDS):
            note = await client.tree(rem_id, 1, MAX_CHECKED_CHILDREN + 1)
            children = tuple(child.rem_id for child in note.content_structured)
            return Parent(note, children if len(children) <= MAX_CHECKED_CHILDREN else None)
    except RequestError as error:
        if isinstance(error, NoteNotFoundError) or not (error.timed_out or error.said):
            raise
    return Parent(await client.note(rem_id), None)


async def _read_wide(client: Client, rem_id: str, width: int) -> Parent:
    note = await client.note(rem_id)
    if width <= MAX_CHECKED_CHILDREN:
        with trio.move_on_after(MAX_SECONDS_BEFORE):
            children = await Listing(rem_id, compact=True).up_to(client)
            return Parent(note, tuple(child.rem_id for child in children))
    return Parent(note, None)


async def expect(
    dialect: Dialect, title: str | None, content: str, links: Sequence[Reference]
) -> tuple[tuple[int, str, str], ...]:
    """The lines that a read will show for this text."""
    indent = 0 if title is None else 1
    if not dialect.has(Ability.MARKDOWN):
        title, content = (
            title and sent_text.lines(dialect, title),
            sent_text.lines(dialect, content),
        )
        heading = [] if title is None else [(0, card_syntax.bare(title), "")]
        return (
            *heading,
            *((indent, card_syntax.bare(t), "") for t in card_syntax.split_lines(content)),
        )
    lines = [] if title is None else [(0, card_syntax.without_block_marks(title))]
    lines += [(level + indent, text) for level, text in card_syntax.outline(content)]
    # A reference by id reads back as the title of the note that it points to.
    titles = {link.target_rem_id: link.text for link in links}

    def shown(text: str) -> str:
        return card_syntax.bare(
            card_syntax.ID_REFERENCE.sub(lambda found: titles.get(found[1], ""), text)
        )

    cards = [(level, card_syntax.split_card(text)) async for level, text in paced(lines)]
    return tuple([(n, shown(card.front), shown(card.back)) async for n, card in paced(cards)])


async def settle(client: Client, journal: Journal, attempt: Attempt) -> Attempt:
    expected, parent = attempt.expected, attempt.target
    if not (attempt.in_doubt and parent and expected and expected.before is not None):
        return attempt
    if not client.dialect.has(Ability.CHILD_IDS):
        return attempt
    try:
        new = await read_after(client, parent, expected)
    except RequestError as error:
        if not error.timed_out:
            raise
        return attempt  # A late reply may settle it yet.
    untouched = False

    def choose(others: Others) -> Ending | None:
        nonlocal untouched
        untouched = all(child.rem_id in others.claimed for child in new)
        if attempt.state is State.FAILED:
            return None  # Even with every line there, something that no read shows has failed.
        found = find(new, expected, others)
        if found is None:
            return None
        if any(_is_contested(note, others) for note in found):
            found = []  # Both have landed, but which is whose cannot be told.
        ids, titles = [note.rem_id for note in found], [note.title for note in found]
        return Ending(State.DONE, {"remIds": ids, "titles": titles}, tuple(ids))

    settled = await journal.claim(attempt, choose)
    if settled.state is State.DONE:
        for note in dummy_note.candidates(_with_children(new), _keys(expected)):
            client.warn(
                f"The plugin may have left its temporary note {note.title!r} ({note.rem_id}). "
                "If that is empty, delete it in RemNote."
            )
    # Here absence does prove something, since the request had ended before we read.
    if untouched and attempt.state is State.FAILED and not expected.filed_last:
        return evolve(settled, state=State.REFUSED)
    return settled


async def stranded(client: Client, attempt: Attempt) -> str | None:
    """What to do, if some of an attempt's lines are in the plugin's temporary note."""
    expected, parent = attempt.expected, attempt.target
    if not (expected and client.dialect.has(Ability.MARKDOWN)):
        return None
    if not (parent and expected.before is not None):
        found = await dummy_note.search(client, _keys(expected))
        return found.advice if found else None
    new = await read_after(client, parent, expected)
    # Under a new note with a title, it is one level down.
    for under, notes in [(parent, new), *((note.rem_id, note.children) for note in new)]:
        if found := await dummy_note.find(client, under, notes, _keys(expected)):
            return found.advice
    return None


def _keys(expected: Expected) -> dummy_note.Keys:
    return {(front, back) for _, front, back in expected.lines}


def _with_children(notes: Sequence[Item]) -> list[Item]:
    return [*notes, *(child for note in notes for child in note.children)]


async def read_after(client: Client, parent_id: str, expected: Expected) -> list[Item]:
    """The children that are new since `read_before`."""
    if len(expected.lines) > MAX_CHECKED_LINES:
        raise _too_many(parent_id)
    before = set(expected.before or ())
    width = len(before) + expected.unlisted + len(expected.lines) + MAX_CHECKED_CHILDREN
    if len(before) + expected.unlisted > PAGE_SIZE and client.dialect.has(Ability.LIST_CHILDREN):
        children = await _list_in_time(client, parent_id)
    else:
        children = (await client.tree(parent_id, 1, width)).content_structured
    nested = {branch[0][1:] for branch in _branches(expected.lines) if len(branch) > 1}
    depth = max((level for level, _, _ in expected.lines), default=0)

    async def with_descendants(child: Item) -> Item:
        if not nested or key_of_note(child) not in nested:
            return child
        tree = await client.tree(child.rem_id, depth, width)
        return evolve(child, children=tree.content_structured)

    new = [child for child in children if child.rem_id not in before]
    return await each(with_descendants, new)


async def _list_in_time(client: Client, parent_id: str) -> Sequence[Item]:
    listing = Listing(parent_id, compact=False)
    children: list[Item] = []
    with trio.move_on_after(MAX_SECONDS_AFTER):
        while listing.seconds < MAX_SECONDS_AFTER:
            children += await listing.next_page(client)
            if listing.finished:
                return children
    raise _too_many(parent_id)


def _too_many(parent_id: str) -> RequestError:
    message = f"Note {parent_id} has too many children to look through in time."
    return RequestError(Failure.UNKNOWN, message, Cause.DEADLINE)


def find(new: Sequence[Item], expected: Expected, others: Others) -> list[Item] | None:
    """The notes that the expected lines became, in document order, if every one is there."""
    free: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for child in new:
        if child.rem_id not in others.claimed:
            free[key_of_note(child)].append(child)
    # Another step whose ids we lack may have sent the same line. It must have its copy too.
    spare = Counter({key: len(alike) for key, alike in free.items()})
    for rival in (expected, *others.unplaced):
        spare.subtract(branch[0][1:] for branch in _branches(rival.lines))
    for key in {line[1:] for line in expected.lines}:
        free[key].sort(key=lambda child: _is_contested(child, others))
    found: list[Item] = []
    for branch in _branches(expected.lines):
        if spare[branch[0][1:]] < 0:
            return None
        alike = free[branch[0][1:]]
        for index, child in enumerate(alike):
            if notes := _match(child, branch, expected.tags):
                found += notes
                del alike[index]
                break
        else:
            return None
    return found


def _is_contested(child: Item, others: Others) -> bool:
    """Whether this could as well be the copy of another step, whose ids we lack."""
    return any(
        child.rem_id not in (rival.before or ()) and (0, *key_of_note(child)) in rival.lines
        for rival in others.unplaced
    )


def has_doubles(new: Sequence[Item], expected: Expected) -> bool:
    """Whether someone else has added one of these lines too, so that no id is surely ours."""
    found = Counter(map(key_of_note, new))
    ours = Counter(branch[0][1:] for branch in _branches(expected.lines))
    return any(found[key] > count for key, count in ours.items())


def _branches(lines: Lines) -> list[Lines]:
    starts = [index for index, line in enumerate(lines) if line[0] == 0]
    return [lines[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]


def _match(child: Item, branch: Lines, tags: Sequence[str]) -> list[Item] | None:
    """The branch's lines among a note and its descendants, which may have gained others since."""
    if not {tag.name for tag in child.tags}.issuperset(tags):
        return None
    found: list[Item] = []
    for level, note in walk([child]):
        if len(found) < len(branch) and (level, *key_of_note(note)) == branch[len(found)]:
            found.append(note)
    return found if len(found) == len(branch) else None
