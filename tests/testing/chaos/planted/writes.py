"""Mistakes in making a write land once: steps, the journal, long jobs and undo."""

import contextlib

import trio
from attrs import evolve

from tests.testing.chaos.planted.planting import caught_by, rewrite
from trio_bridge.remnote import concurrency, time_budget
from trio_bridge.remnote.classic import landing_check
from trio_bridge.remnote.classic.dialects import Dialect
from trio_bridge.remnote.jobs.organizing import organize, undo, undo_moves
from trio_bridge.remnote.journal import entries, turns
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.locks import CallLocks
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.notes import moves
from trio_bridge.remnote.runner import Notes


@caught_by("calls", "after it was cancelled")
def a_shield_hides_the_clients_cancellation(patch):
    send = StepSender._request

    async def shielded(*arguments):
        with trio.CancelScope(shield=True):
            return await send(*arguments)

    patch(StepSender, "_request", shielded)


@caught_by("notes", "exists 2 time(s)")
def a_step_in_doubt_is_resent_blindly(patch):
    patch(StepSender, "resolve", lambda self, attempt: self.journal.refresh(attempt))


@caught_by("notes", "was done, yet")
def any_new_child_counts_as_proof(patch):
    patch(landing_check, "find", lambda new, expected, others: list(new))


@caught_by("healing", "ended as unknown")
def a_look_never_finds_the_lines(patch):
    patch(landing_check, "find", lambda new, expected, others: None)


@caught_by("notes", "exists 2 time(s)")
def a_cancelled_call_closes_its_entry(patch):
    """Close to the design's one gap, so this shows that the checker excuses no more than that."""
    finish = Journal.finish

    def closing(self, ticket, outcome, *rest):
        return finish(self, ticket, outcome or "done", *rest)

    patch(Journal, "finish", closing)


@caught_by("notes", "was made 2 times")
def new_tags_are_not_remembered(patch):
    async def none(self, name):
        await trio.lowlevel.checkpoint()
        return []

    patch(Journal, "made_tags", none)


@caught_by("healing", "needs plugin")
def the_newest_plugin_is_taken_for_an_older_one(patch):
    of = Dialect.of

    def older(info):
        return of(evolve(info, version=info.version.replace("0.17", "0.16")))

    patch(Dialect, "of", older)


@caught_by("bugs", "AttributeError")
def a_late_reply_is_taken_for_granted(patch):
    async def wait_for(self, attempt):
        late = await self._link.wait_late_outcome(attempt.request_id)
        await self.journal.record(late.request_id, self._judge.ending(late.outcome))

    patch(StepSender, "wait_for", wait_for)


@caught_by("journal", "again, though it may have landed")
def a_stale_call_is_not_stopped_at_the_journal(patch):
    rewrite(patch, Journal.begin, "if latest and latest >", "if False and latest >")


@caught_by("journal", "before it was synced")
def a_step_is_journalled_without_a_sync(patch):
    rewrite(patch, Journal.begin, "durable=True", "durable=False")


@caught_by("journal", "before it was synced")
def a_step_is_sent_before_it_is_journalled(patch):
    journalling = "attempt = await self.journal.begin("
    sending = "await self._plugin.request(*step.request, request_id=request_id); "
    rewrite(patch, StepSender._begin, journalling, sending + journalling)


@caught_by("replies", "the journal missed it")
def a_cancellation_stops_the_recording_of_a_reply(patch):
    rewrite(patch, StepSender.end, "shield=True", "shield=False")


@caught_by("locks", "both at work on entry")
def an_entrys_calls_take_no_turns(patch):
    patch(CallLocks, "of_entry", lambda self, entry: contextlib.nullcontext())


@caught_by("notes", "was taken for a repeat")
def a_deliberate_repeat_is_replayed(patch):
    patch(entries, "_is_repeated", lambda entry, began, now: True)


@caught_by("notes", "was done, yet")
def a_step_in_doubt_that_overwrites_counts_as_done(patch):
    rewrite(patch, StepSender.send, "earlier.state is State.DONE and", "True and")


@caught_by("replies", "changed the order")
def results_come_in_the_order_of_finishing(patch):
    in_order = "[results[index] for index in range(len(items))]"
    rewrite(patch, concurrency.each, in_order, "[*results.values()]")


@caught_by("notes", "undo2")
def an_undo_forgets_earlier_ones(patch):
    patch(undo._Job, "_is_undone", lambda self, attempt: False)


@caught_by("notes", "is not a child of")
def an_undo_overrides_the_users_later_move(patch):
    rewrite(patch, undo_moves.MoveUndoer._obstacle, 'parent != record["to"]', "parent == source")


@caught_by("notes", "is not a child of")
def an_undo_leaves_every_move_and_says_so(patch):
    async def moved_since(*_):
        await trio.lowlevel.checkpoint()
        return undo_moves.MOVED_SINCE

    patch(undo_moves.MoveUndoer, "_obstacle", moved_since)


@caught_by("calls", "did not say how to go on")
def a_long_job_never_looks_at_the_time(patch):
    rewrite(patch, time_budget.time_is_up, ">= stopping_time(session)", "< 0")


@caught_by("notes", "was done, yet")
def a_job_that_ran_out_of_time_counts_as_finished(patch):
    rewrite(patch, organize.apply, "write.unfinished = True", "pass")


@caught_by("notes", "ended as not sent, yet")
def a_failed_commit_hides_what_the_call_wrote(patch):
    rewrite(patch, Notes._fail, "logger.warning(", "return unusable; (")


@caught_by("bugs", "JournalError")
def a_full_disk_crashes_the_recorder_of_late_replies(patch):
    rewrite(patch, Notes.record_late_outcomes, "except JournalError", "except KeyError")


@caught_by("notes", "had done all its work")
def a_failed_commit_fails_a_finished_call(patch):
    rewrite(patch, Notes._close, "except JournalError", "except KeyError")


@caught_by("notes", "exists 2 time(s)")
def a_retry_that_waited_for_the_disk_is_a_new_call(patch):
    rewrite(patch, entries._is_repeated, "began < last <= now", "False")


@caught_by("locks", "are both writing")
def writes_to_one_note_take_no_turns(patch):
    patch(turns, "of_notes", lambda ids: [])


@caught_by("notes", "which no job asked for")
def a_move_takes_the_wrong_note(patch):
    rewrite(patch, moves._plan, "plan_move(note.rem_id,", "plan_move('moon',")
