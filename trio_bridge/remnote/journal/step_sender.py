"""Sends a call's steps so that each lands once, however often the call is repeated.

A repeat runs the same code as the first call. Each step that it reaches is looked up in the
journal, and is then replayed, sent, or found to be still in doubt.

A repeat has the same tool and arguments, ignoring `force`, line ends, trailing space and the order
of tags. A call that began before an earlier one succeeded is a repeat of it. If another call has
since written to the same note, steps that overwrite run anew, and steps that add do not.

A step is synced to disk before it is sent, and its outcome is committed without a sync. So after a
power cut a step can fall back to unknown, but never to unsent.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

import uuid
from collections.abc import Callable, Collection
from typing import Any

import trio
from attrs import evolve

from trio_bridge.link.outcomes import Done, Refused, Unknown
from trio_bridge.link.protocol import Link, Plugin
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.journal import step_judge
from trio_bridge.remnote.journal.database import JournalError
from trio_bridge.remnote.journal.entries import Journal, Ticket
from trio_bridge.remnote.journal.locks import CallLocks
from trio_bridge.remnote.journal.rows import Entry
from trio_bridge.remnote.journal.step_judge import StepJudge
from trio_bridge.remnote.journal.steps import (
    BUNDLED,
    IDEMPOTENT,
    Attempt,
    Ending,
    Kind,
    State,
    Step,
)
from trio_bridge.remnote.journal.turns import StartOverError
from trio_bridge.remnote.models import Resolved
from trio_bridge.results import plain

# How the UUID of a write starts, on each plugin. So a late reply is read by the rules of the plugin
# that sent it, and one to a read passes by the disk.
WRITE_ID_PREFIX, BUNDLED_ID_PREFIX = "da7a", "da7b"


def meanings(entry: Entry) -> dict[str, str]:
    """The id that each title or path meant to the entry's earlier calls."""
    return {found["given"]: found["remId"] for found in entry.facts.get("resolved", ())}


class StepSender:
    """The steps of one call, which holds its entry's lock."""

    def __init__(
        self,
        journal: Journal,
        ticket: Ticket,
        entry: Entry,
        *,
        link: Link,
        plugin: Plugin,
        locks: CallLocks,
        judge: StepJudge | None,
        new_id: Callable[[], uuid.UUID],
        force: bool,
        resolved: dict[str, Resolved],
        warn: Callable[[str], None],
        stopping_time: float,
    ) -> None:
        self.plugin_name = BUNDLED if plugin.info.bundled else None
        self.stopping_time = stopping_time  # When a long step must pause, by trio's clock.
        self.journal = journal
        self.locks = locks
        self.entry_id = entry.id
        self.force = force
        self.attempts = dict(entry.attempts)
        # JSON that is saved with the next step, for a repeat to start from.
        self.facts: dict[str, Any] = dict(entry.facts)
        self._ticket = ticket
        self._link = link
        self._plugin = plugin
        self._judge = judge
        self._new_id = new_id
        self._warn = warn
        self._waited_for: set[int] = set()
        self._saved_facts = entry.facts
        self._resolved = resolved
        self._resolved_json: list[Any] = []
        # A repeat must write to the same notes, even if a name has since become ambiguous.
        resolved.update(
            (found["given"], Resolved(found["given"], found["remId"], found["path"]))
            for found in entry.facts.get("resolved", ())
        )

    def attempted(self, name: str) -> bool:
        """Whether an earlier sending of this step had, or may have had, an effect."""
        return name in self.attempts and self.attempts[name].had_effect

    async def send(self, step: Step, again: bool = False) -> Any:
        """Bring a step about by its one request. `again` resends one that is done.

        Gives the plugin's result, or None if the other plugin has done the step.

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
                    return earlier.answer if earlier.plugin == self.plugin_name else None
                # What the first sending found is what an undo must restore.
                step = evolve(step, undo=earlier.undo or step.undo)
            if attempt := await self._begin(step, earlier):
                return await self._request(step, attempt)
            # A window on the previous connection got in first. Go by what it sent.
            self.attempts.update((await self.journal.own_entry(self._ticket)).attempts)

    async def begin(self, step: Step) -> Attempt:
        """Journal a step whose requests the caller makes itself. Follow it with `end`."""
        if attempt := await self._begin(step, self.attempts.get(step.name)):
            return attempt
        # A window on the previous connection got in first. Go by what it sent.
        raise StartOverError(frozenset())

    async def save_progress(self, attempt: Attempt) -> None:
        """Keep its `details` and `rem_ids`. Cancelling leaves the earlier ones."""
        await self.journal.save_progress(attempt)
        self.attempts[attempt.name] = attempt

    async def end(self, attempt: Attempt, ending: Ending) -> None:
        """Record how a step ended, even if cancelled."""
        self.attempts[attempt.name] = evolve(
            attempt, state=ending.state, answer=ending.answer, rem_ids=ending.rem_ids
        )
        # Only we know this outcome. The shield lasts for one transaction, whose wait for the
        # file is bounded.
        with trio.CancelScope(shield=True):
            try:
                await self.journal.record(attempt.request_id, ending)
            except JournalError as error:
                self._warn(f"The journal could not record this. {error.message}")

    async def resolve(self, attempt: Attempt) -> Attempt:
        """Return once the attempt is done or may be sent again, or else raise.

        Cancelling sends nothing.
        """
        if attempt.plugin != self.plugin_name:
            if attempt.in_doubt and not self.force:
                raise step_judge.on_other_plugin(attempt)
        elif self._judge is None:
            pass  # Sending it again makes only what is missing.
        elif attempt.in_doubt and not self.force:
            attempt = await self._settle(self._judge, attempt)
            if attempt.entry == self.entry_id:
                self.attempts[attempt.name] = attempt
            # A replacement that has ended in an error is wholly undone by the next.
            will_be_undone = attempt.kind is Kind.REPLACEMENT and attempt.state is State.FAILED
            if attempt.in_doubt and not will_be_undone:
                await step_judge.refuse_if_stranded(self._judge, attempt)
                raise step_judge.still_in_doubt(self._judge, attempt)
        elif attempt.in_doubt:
            await step_judge.refuse_if_stranded(self._judge, attempt)
        return attempt

    async def wait_for(self, attempt: Attempt) -> None:
        """Give an unanswered request of the classic plugin one deadline, once in a call.

        The bundled plugin needs none: what is sent to it later waits its turn there.
        """
        if attempt.plugin or self._judge is None:
            return
        if attempt.state is State.UNKNOWN and attempt.id not in self._waited_for:
            self._waited_for.add(attempt.id)
            if late := await self._link.wait_late_outcome(attempt.request_id):
                await self.journal.record(late.request_id, self._judge.ending(late.outcome))

    async def wait_for_others(self, rem_ids: Collection[str]) -> None:
        """Give one deadline to other calls' requests that may still be at work on these notes."""
        running = await self.journal.just_unanswered(2 * self._link.timeout)
        running = [a for a in running if a.entry != self.entry_id and a.target in rem_ids]
        running = [attempt for attempt in running if not attempt.plugin]
        with trio.move_on_after(self._link.timeout):
            for attempt in running:
                await self.wait_for(attempt)
        for attempt in (attempt for attempt in running if attempt.kind is Kind.REPLACEMENT):
            if (await self.journal.refresh(attempt)).state is State.UNKNOWN:
                self._warn(
                    f"A replacement of the children of {attempt.target} (history entry "
                    f"{attempt.entry}) was never answered. If it still runs, it deletes what is "
                    "added there now, with no copy. Read that note again in a while."
                )

    async def written_by_others(self, rem_ids: Collection[str], since: float) -> bool:
        """Whether another call may have changed these notes after `since`, by trio's clock."""
        seconds = trio.current_time() - since + 2 * self._link.timeout
        return any(
            attempt.target in rem_ids or (attempt.undo or {}).get("to") in rem_ids
            for attempt in await self.journal.just_sent(seconds)
            if attempt.entry != self.entry_id
        )

    async def save_facts(self) -> None:
        """Save the facts now, since no step follows. Cancelling leaves the earlier ones."""
        await self.journal.save_facts(self._ticket, self._all_facts())

    def _all_facts(self) -> dict[str, Any]:
        # Names are only ever added, so a job with many need not convert them all at each step.
        if len(self._resolved_json) != len(self._resolved):
            self._resolved_json = plain(tuple(self._resolved.values()))
        return self.facts | {"resolved": self._resolved_json}

    async def _settle(self, judge: StepJudge, attempt: Attempt) -> Attempt:
        attempt = await judge.settle(self.journal, attempt)
        if attempt.state is not State.UNKNOWN:
            return attempt
        await self.wait_for(attempt)
        return await judge.settle(self.journal, await self.journal.refresh(attempt))

    async def _begin(self, step: Step, earlier: Attempt | None) -> Attempt | None:
        facts = self._all_facts()
        prefix = BUNDLED_ID_PREFIX if self.plugin_name else WRITE_ID_PREFIX
        request_id = prefix + str(self._new_id())[len(prefix) :]
        step = evolve(step, plugin=self.plugin_name)
        changed = None if facts == self._saved_facts else facts
        attempt = await self.journal.begin(self._ticket, step, request_id, earlier, changed)
        if attempt:
            self._saved_facts = facts
            self.attempts[step.name] = attempt
        return attempt

    async def _request(self, step: Step, attempt: Attempt) -> Any:
        assert step.request
        assert self._judge
        outcome = await self._plugin.request(*step.request, request_id=attempt.request_id)
        if not isinstance(outcome, Unknown):
            await self.end(attempt, self._judge.ending(outcome))
        if isinstance(outcome, Done):
            return outcome.result
        if isinstance(outcome, Refused):
            raise self._judge.refusal(outcome.error)
        raise RequestError.unanswered(outcome)
