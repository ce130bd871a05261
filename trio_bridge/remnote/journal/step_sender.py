"""Sends a call's steps so that each lands once, however often the call is repeated.

A repeat runs the same code as the first call. Each step that it reaches is looked up in the
journal, and is then replayed, sent, or found to be still in doubt.
"""

import contextlib
import uuid
from collections.abc import AsyncIterator, Callable
from typing import Any

import trio
from attrs import evolve

from trio_bridge.calls import CallError, Failure
from trio_bridge.link.outcomes import Done, Refused, Unknown
from trio_bridge.link.protocol import Link
from trio_bridge.remnote.classic import landing_check
from trio_bridge.remnote.classic.dialects import Feature
from trio_bridge.remnote.journal.database import JournalError
from trio_bridge.remnote.journal.entries import Journal, Ticket
from trio_bridge.remnote.journal.rows import Entry, Others
from trio_bridge.remnote.journal.steps import (
    IDEMPOTENT,
    Attempt,
    InDoubtError,
    Kind,
    State,
    Step,
    state_after,
)
from trio_bridge.remnote.session import RequestError, Resolved, Session
from trio_bridge.results import plain

# The UUID of every write starts so, which lets a late reply to a read pass by the disk.
WRITE_ID_PREFIX = "da7a"


@contextlib.asynccontextmanager
async def turn(session: Session, link: Link, name: str) -> AsyncIterator[None]:
    """Keep every other window from the work with this name. Cancelling gives up the turn."""
    async with session.plugin.hold(name, 2 * link.timeout) as failure:
        if failure is not None:
            raise RequestError(failure)
        yield


def entry_turn(
    session: Session, link: Link, entry: int
) -> contextlib.AbstractAsyncContextManager[None]:
    """The turn that an entry's calls take, as does an undo of it."""
    return turn(session, link, f"entry {entry}")


class Write:
    """One call of a write tool, holding its entry's turn."""

    def __init__(
        self,
        session: Session,
        link: Link,
        journal: Journal,
        ticket: Ticket,
        entry: Entry,
        new_id: Callable[[], uuid.UUID],
        force: bool,
    ) -> None:
        self.session = session
        self.link = link
        self.journal = journal
        self.entry_id = entry.id
        self.force = force
        self.attempts = dict(entry.attempts)
        # JSON that is saved with the next step, for a repeat to start from.
        self.facts: dict[str, Any] = dict(entry.facts)
        # Set by a job that answers before it has finished, so that a repeat goes on with it.
        self.unfinished = False
        self._ticket = ticket
        self._waited_for: set[int] = set()
        self._new_id = new_id
        self._saved_facts = entry.facts
        self._resolved: list[Any] = []
        # A repeat must write to the same notes, even if a name has since become ambiguous.
        session.resolved.update(
            (found["given"], Resolved(found["given"], found["remId"], found["path"]))
            for found in entry.facts.get("resolved", ())
        )

    def attempted(self, name: str) -> bool:
        """Whether an earlier sending of this step had, or may have had, an effect."""
        return name in self.attempts and self.attempts[name].had_effect

    async def step(self, step: Step, again: bool = False) -> Any:
        """Bring a step about, and give the plugin's result. `again` resends one that is done.

        Cancelling leaves the step in doubt once it is sent, until a late reply or a repeat
        settles it.
        """
        while True:
            earlier = self.attempts.get(step.name)
            if earlier and earlier.overwritten and earlier.kind not in IDEMPOTENT:
                await self.wait_for(earlier)  # Two replacements at once would mix their lines.
            if earlier and earlier.had_effect:
                if earlier.kind not in IDEMPOTENT:
                    earlier = await self.resolve(earlier)
                if earlier.state is State.DONE and not again:
                    return earlier.answer
                # What the first sending found is what an undo must restore.
                step = evolve(step, undo=earlier.undo or step.undo)
            if attempt := await self._begin(step, earlier):
                return await self._send(step, attempt)
            # A window on the previous connection got in first. Go by what it sent.
            self.attempts.update((await self.journal.own_entry(self._ticket)).attempts)

    async def resolve(self, attempt: Attempt) -> Attempt:
        """Return once the attempt is done or may be sent again, or else raise.

        Cancelling sends nothing.
        """
        if attempt.in_doubt and not self.force:
            attempt = await self._settle(attempt)
            if attempt.entry == self.entry_id:
                self.attempts[attempt.name] = attempt
            # A replacement that has ended in an error is wholly undone by the next.
            will_be_undone = attempt.kind is Kind.REPLACEMENT and attempt.state is State.FAILED
            if attempt.in_doubt and not will_be_undone:
                raise _still_in_doubt(attempt)
        return attempt

    async def wait_for(self, attempt: Attempt) -> None:
        """Give an unanswered request one deadline, once in a call. Cancelling loses nothing."""
        if attempt.state is State.UNKNOWN and attempt.id not in self._waited_for:
            self._waited_for.add(attempt.id)
            if late := await self.link.wait_late_outcome(attempt.request_id):
                await self.journal.record(late.request_id, late.outcome)

    async def save_facts(self) -> None:
        """Save the facts now, since no step follows. Cancelling leaves the earlier ones."""
        await self.journal.save_facts(self._ticket, self._all_facts())

    def _all_facts(self) -> dict[str, Any]:
        # Names are only ever added, so a job with many need not convert them all at each step.
        if len(self._resolved) != len(self.session.resolved):
            self._resolved = plain(tuple(self.session.resolved.values()))
        return self.facts | {"resolved": self._resolved}

    async def _settle(self, attempt: Attempt) -> Attempt:
        attempt = await self._look(attempt)
        if attempt.state is not State.UNKNOWN:
            return attempt
        await self.wait_for(attempt)
        return await self._look(await self.journal.refresh(attempt))

    async def _look(self, attempt: Attempt) -> Attempt:
        expected, parent = attempt.expected, attempt.target
        if not (attempt.in_doubt and parent and expected and expected.before is not None):
            return attempt
        if not self.session.dialect.has(Feature.STRUCTURED_READ):
            return attempt
        new = await landing_check.look_after(self.session, parent, expected)
        untouched = False

        def choose(others: Others) -> object:
            nonlocal untouched
            untouched = all(child.rem_id in others.claimed for child in new)
            if attempt.state is State.FAILED:
                return None  # Even with every line there, something that no look shows has failed.
            found = landing_check.find(new, expected, others)
            if found and any(landing_check.is_contested(note, others) for note in found):
                return {"remIds": []}  # Both have landed, but which is whose cannot be told.
            return found and {
                "remIds": [note.rem_id for note in found],
                "titles": [note.title for note in found],
            }

        settled = await self.journal.claim(attempt, choose)
        # Here absence does prove something, since the request had ended before we looked.
        if untouched and attempt.state is State.FAILED and not expected.filed_last:
            return evolve(settled, state=State.REFUSED)
        return settled

    async def _begin(self, step: Step, earlier: Attempt | None) -> Attempt | None:
        facts = self._all_facts()
        request_id = WRITE_ID_PREFIX + str(self._new_id())[len(WRITE_ID_PREFIX) :]
        changed = None if facts == self._saved_facts else facts
        attempt = await self.journal.begin(self._ticket, step, request_id, earlier, changed)
        if attempt:
            self._saved_facts = facts
            self.attempts[step.name] = attempt
        return attempt

    async def _send(self, step: Step, attempt: Attempt) -> Any:
        outcome = await self.session.plugin.request(*step.request, request_id=attempt.request_id)
        if not isinstance(outcome, Unknown):
            answer = outcome.result if isinstance(outcome, Done) else None
            self.attempts[step.name] = evolve(attempt, state=state_after(outcome), answer=answer)
            # Only we know this outcome. The shield lasts for one transaction, whose wait for the
            # file is bounded.
            with trio.CancelScope(shield=True):
                try:
                    await self.journal.record(attempt.request_id, outcome)
                except JournalError as error:
                    self.session.warn(f"The journal could not record this. {error.message}")
        if isinstance(outcome, Done):
            return outcome.result
        raise RequestError(outcome)


def _still_in_doubt(attempt: Attempt) -> CallError:
    where = f"under note {attempt.target}" if attempt.target else "for it in RemNote"
    if attempt.state is State.FAILED:
        said = RequestError(Refused(str(attempt.answer))).message
        failure, story = Failure.REFUSED, f"failed, perhaps midway. {said}"
    else:
        failure, story = Failure.UNKNOWN, "was never answered, and may still be running."
    return InDoubtError(
        failure,
        f"An earlier sending of this step ({attempt.name}) {story} It was not sent again. Look "
        f"{where}; if it is missing, call again with force: true, which sends it anyway.",
    )
