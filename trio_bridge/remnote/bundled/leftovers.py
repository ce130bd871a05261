"""Trashes the markers that no call is going to finish.

One is left by a call that is cut and never repeated, and by a creation that lands late. It goes
only if its text is unchanged, nothing has been put under it, and no call of its entry is running.

A marker's text may be on its way, and so may its move to the trash. So a repeat never counts on a
note that a sweep has set out to trash: it finishes that sweep, and makes the line again.

Cancelling keeps those trashed so far, and a later write takes the rest.
"""

import contextlib
from collections import defaultdict
from collections.abc import Sequence

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.bundled import content, lineage, markers, named_notes, placing, untouched
from trio_bridge.remnote.bundled.calls import on
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.records import Record, records
from trio_bridge.remnote.bundled.sending import Writing
from trio_bridge.remnote.bundled.trash import trash_id
from trio_bridge.remnote.errors import BlanketRefusalError, OutdatedError
from trio_bridge.remnote.journal.locks import entry_name
from trio_bridge.remnote.journal.steps import Attempt, Kind, Step

# For so long after an attempt, each write looks for a marker of it that has landed late.
MAX_LATE_SECONDS = 600
_TRIES = 4


async def sweep(writing: Writing, give_up: bool = False, undoing: int | None = None) -> None:
    """This entry's own markers are kept for their steps, unless it is to `give_up` its lines.

    The caller holds the lock of the entry that it is `undoing`.
    """
    steps = writing.steps
    by_lock: dict[str | None, list[Attempt]] = defaultdict(list)
    unswept = await steps.journal.unswept(writing.client.plugin.info.knowledge_base)
    for attempt in unswept:
        is_open = attempt.entry == steps.entry_id and (
            steps.attempts.get(attempt.name, attempt).in_doubt
        )
        # Any entry may take up the marker of a named note, under the lock of that name.
        lock = named_notes.lock_of(attempt.new_tags[0]) if attempt.new_tags else None
        if is_open and not lock:
            await _finish_sweep(writing, attempt)
        if attempt.entry == undoing:
            by_lock[lock].append(attempt)
        elif attempt.entry != steps.entry_id:
            by_lock[lock or entry_name(attempt.entry)].append(attempt)
        elif not is_open or (give_up and not lock):
            by_lock[lock].append(attempt)
    spared = await _named_notes_being_filled(writing, unswept, undoing)
    for lock, attempts in by_lock.items():
        for _ in range(_TRIES):
            if await _sweep(writing, attempts, lock, spared):
                break


async def _named_notes_being_filled(
    writing: Writing, unswept: Sequence[Attempt], undoing: int | None
) -> set[str]:
    """These wait for their text, since any call may use one as soon as it has its name.

    One whose name another note has got meanwhile does not wait, or its text would make a second.
    """
    others = [a for a in unswept if a.entry not in (writing.steps.entry_id, undoing)]
    named = {a.id for a in others if a.new_tags and a.new_tags != (markers.TRASH_TITLE,)}
    recent = await writing.steps.journal.just_sent(MAX_LATE_SECONDS) if named else []
    titles = {i: a.new_tags[0] for a in recent if a.id in named for i in untouched.made_by(a)}
    found = records(await writing.client.run([*map(markers.at_top_level, titles.values())]))
    return {
        rem_id
        for rem_id, title in titles.items()
        if not any(note.text == [title] and note.id != rem_id for note in found)
    }


async def _finish_sweep(writing: Writing, attempt: Attempt) -> None:
    for _ in range(_TRIES - 1):
        with contextlib.suppress(OutdatedError):  # A text has just landed, so look again.
            return await _trash_discarded(writing, attempt)
    return await _trash_discarded(writing, attempt)


async def _trash_discarded(writing: Writing, attempt: Attempt) -> None:
    """With those that have got their text since, unless somebody has changed or used them."""
    client, made = writing.client, untouched.made_by(attempt)
    discarded = await writing.steps.journal.discarded() if made else set()
    if not (cut := [rem_id for rem_id in made if rem_id in discarded]):
        return
    going = [note for note in await _find(client, [attempt]) if note.id in cut]
    there = await lineage.in_use(client, [*(await client.records(cut)).values()])
    if filled := [note for note in there if not markers.is_marker(note)]:
        staying = await untouched.staying(writing, attempt, filled)
        going += [note for note in filled if note.id not in staying]
    if going:
        await _trash(writing, going, await named_notes.trash(writing), attempt)


async def _sweep(
    writing: Writing, attempts: Sequence[Attempt], lock: str | None, spared: set[str]
) -> bool:
    """Says whether it is over. A marker that cannot be trashed does not hold up the write."""
    busy = CallError(Failure.NOT_SENT, "Its call is still running.")
    try:
        async with writing.steps.locks.hold(lock, 0, busy) if lock else contextlib.nullcontext():
            found = [n for n in await _find(writing.client, attempts) if n.id not in spared]
            if found and (trash := await trash_id(writing.client)):
                await _trash(writing, found, trash, attempts[0])
                found = []
            if not found:
                await _finish_trashing(writing, attempts)
                await writing.steps.journal.swept(attempts, MAX_LATE_SECONDS)
                return True
        await named_notes.trash(writing)  # Only once it is needed, and with no lock held.
    except OutdatedError:
        pass  # A marker has just been changed, so look again.
    except CallError as error:
        if error is busy:
            return True
        if error.failure is not Failure.REFUSED or isinstance(error, BlanketRefusalError):
            raise
        writing.client.warn(f"An unfinished note of an earlier write is left. {error.message}")
        return True
    return False


async def _find(client: Client, attempts: Sequence[Attempt]) -> list[Record]:
    """Children come before their parents."""
    own = {markers.series(attempt.request_id): attempt.details or {} for attempt in attempts}
    # An attempt takes up the markers of those before it, and may have put more under them.
    series = {*own, *(earlier for details in own.values() for earlier in details["series"])}
    homes = [home for details in own.values() for home in details["homes"]]
    at_top = sorted(series) if None in homes else []
    rows = records(await client.run([markers.at_top_level(markers.marker(s, 0)) for s in at_top]))
    for siblings in (await placing.children_of(client, filter(None, homes))).values():
        rows += siblings.rows.values()
    found = {n.id: (mark[1], n) for n in rows if (mark := markers.read(n)) and mark[0] in series}
    families = await placing.children_of(client, found)
    free: dict[str, Record] = {}
    for _, note in sorted(found.values(), key=lambda pair: -pair[0]):
        below = families[note.id]
        if not below.seen and all(i in free for i in below.rows if i in found):
            free[note.id] = note
    return [*free.values()]


async def _trash(writing: Writing, found: Sequence[Record], trash: str, of: Attempt) -> None:
    calls = []
    for note in found:
        calls.append(markers.unchanged(note.id, note.text, note.parent))
        # The move is first, since a marker that stays may yet get its text from a late call.
        calls.append(on(note.id, "setParent", parentId=trash, positionAmongstSiblings=0))
        calls.append(on(note.id, "setBackText"))
        calls.append(content.practice(note.id, False).write)
    step = Step(
        name=f"markers left by {of.name} [{of.id}]",
        kind=Kind.TIDYING,
        undo={"aside": True},
        details={"discarded": [note.id for note in found]},
    )
    async with writing.step(step) as sending:
        await sending.run(calls)


async def _finish_trashing(writing: Writing, attempts: Sequence[Attempt]) -> None:
    """A sweep that was cut may have left a half-filled marker in the trash, and in practice."""
    client = writing.client
    filled = {rem_id for attempt in attempts for rem_id in (attempt.details or {})["ids"]}
    if not (cut := sorted(filled & await writing.steps.journal.discarded())):
        return
    trash = await trash_id(client)
    moved = [note.id for note in (await client.records(cut)).values() if note.parent == trash]
    if trash and (practised := sorted(await client.which(moved, "getEnablePractice"))):
        name = f"practice of the markers left by {attempts[0].name} [{attempts[0].id}]"
        async with writing.step(
            Step(name=name, kind=Kind.TIDYING, undo={"aside": True})
        ) as sending:
            await content.bring_about(sending, [content.practice(i, False) for i in practised])
