"""The checker can fail: each of these mistakes, made on purpose, is caught within 200 seeds."""

import itertools
from contextlib import contextmanager, suppress

import pytest
import trio
from attrs import evolve
from trio_websocket import ConnectionClosed
from wsproto.events import TextMessage
from wsproto.utilities import LocalProtocolError

from trio_bridge.link import election
from trio_bridge.link.connection import Connection
from trio_bridge.link.outcomes import Cause, NotSent, Unknown
from trio_bridge.link.owner import Owner
from trio_bridge.link.pending import Pending
from trio_bridge.link.tally import Tally
from trio_bridge.link.window import Window
from trio_bridge.remnote.classic import landing_check
from trio_bridge.remnote.classic.dialects import Dialect
from trio_bridge.remnote.journal.entries import Journal
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.testing.chaos.planning import plan
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.shrinking import shrink

SEEDS = 200
BUGS = {}


def caught_by(invariant, words):
    def register(plant):
        BUGS[plant.__name__] = plant, invariant, words
        return plant

    return register


@caught_by("disconnects", "still pending")
def a_disconnect_cancels_nothing(patch):
    def end(self, cause, reason):
        self.ended = self.ended or NotSent(cause, reason)

    patch(Pending, "end", end)


@caught_by("calls", "after it was cancelled")
def a_shield_hides_the_clients_cancellation(patch):
    send = StepSender._request

    async def shielded(*arguments):
        with trio.CancelScope(shield=True):
            return await send(*arguments)

    patch(StepSender, "_request", shielded)


@caught_by("calls", "outlived its deadline")
def a_request_has_no_deadline(patch):
    request = Pending.request
    patch(Pending, "request", lambda self, what, timeout: request(self, what, float("inf")))


@caught_by("replies", "reached the plugin 2 times")
def a_connection_counts_its_ids_from_zero(patch):
    request = Connection.request

    def numbered(self, action, payload, *, request_id=None, timeout=None):
        counter = vars(self).setdefault("counter", itertools.count())
        request_id = request_id or f"request {next(counter)}"
        return request(self, action, payload, request_id=request_id, timeout=timeout)

    patch(Connection, "request", numbered)


@caught_by("replies", "that the plugin did not give it")
def replies_are_matched_in_order(patch):
    settle = Pending.settle

    def to_the_oldest(self, request_id, outcome):
        of_the_plugin = getattr(outcome, "frame", None)
        oldest = next(iter(self._waiters), request_id)
        settle(self, oldest if of_the_plugin else request_id, outcome)

    patch(Pending, "settle", to_the_oldest)


@caught_by("replies", "bad frame")
def a_send_is_cancelled_midway(patch):
    """A frame goes out in pieces, and a caller's cancellation reaches the writer between them."""
    request = Connection.request

    async def send_in_pieces(self, frame):
        socket, half = self.socket, len(frame) // 2
        await socket._send(TextMessage(frame[:half], message_finished=False))
        await trio.sleep(0.1)  # As when the socket's buffer is full.
        await socket._send(TextMessage(frame[half:]))

    async def write_for_callers(self):
        with suppress(ConnectionClosed, LocalProtocolError):
            while True:
                frame = await self._outbox.take()
                with trio.CancelScope() as self.sending:
                    await send_in_pieces(self, frame)

    async def cancelling_the_send(self, *arguments, **options):
        try:
            return await request(self, *arguments, **options)
        except trio.Cancelled:
            self.sending.cancel()
            raise

    patch(Connection, "_write", write_for_callers)
    patch(Connection, "request", cancelling_the_send)


@caught_by("notes", "exists 2 time(s)")
def a_step_in_doubt_is_resent_blindly(patch):
    patch(StepSender, "resolve", lambda self, attempt: self.journal.refresh(attempt))


@caught_by("replies", "ended as not sent, yet reached")
def a_timeout_is_called_not_sent(patch):
    request = Pending.request

    async def hopeful(*arguments):
        outcome = await request(*arguments)
        timed_out = isinstance(outcome, Unknown) and outcome.cause is Cause.DEADLINE
        return NotSent(outcome.cause, outcome.reason) if timed_out else outcome

    patch(Pending, "request", hopeful)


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


@caught_by("owner", "without the lock")
def a_guest_that_loses_its_owner_skips_the_election(patch):
    visit = election._visit_owner

    async def then_take_over(window):
        if await visit(window):
            await Owner(window).run()

    patch(election, "_visit_owner", then_take_over)


@caught_by("healing", "ended as")
def a_window_keeps_its_first_connection(patch):
    set_plugin = Window.set_plugin
    patch(Window, "set_plugin", lambda self, plugin: self.plugin or set_plugin(self, plugin))


@caught_by("healing", "needs plugin")
def the_newest_plugin_is_taken_for_an_older_one(patch):
    of = Dialect.of

    def older(info):
        return of(evolve(info, version=info.version.replace("0.17", "0.16")))

    patch(Dialect, "of", older)


@caught_by("leaks", "more task(s)")
def a_task_outlives_its_connection(patch):
    end = Connection.end

    def leaving_a_task(self, reason):
        if not self.ended.is_set():
            trio.lowlevel.spawn_system_task(trio.sleep_forever, name="trio_bridge.link.keepalive")
        end(self, reason)

    patch(Connection, "end", leaving_a_task)


@caught_by("leaks", "pending request")
def a_cancelled_request_stays_pending(patch):
    @contextmanager
    def counting(self, request):
        self._pending += 1
        yield lambda outcome: outcome
        self._pending -= 1

    patch(Tally, "counting", counting)


@caught_by("bugs", "AttributeError at")
def a_late_reply_is_taken_for_granted(patch):
    async def wait_for(self, attempt):
        late = await self._link.wait_late_outcome(attempt.request_id)
        await self.journal.record(late.request_id, self._judge.ending(late.outcome))

    patch(StepSender, "wait_for", wait_for)


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_caught(name, request):
    plant, invariant, words = BUGS[name]
    monkeypatch = pytest.MonkeyPatch()
    request.addfinalizer(monkeypatch.undo)
    plant(monkeypatch.setattr)
    for seed in range(SEEDS):
        found = run(plan(seed)).violations
        if any(each.invariant == invariant and words in each.message for each in found):
            break
    else:
        pytest.fail(f"{SEEDS} seeds did not catch it")
    monkeypatch.undo()
    assert run(plan(seed)).violations == [], f"seed {seed} fails without the bug too"


def test_a_failure_shrinks_until_every_part_is_needed(monkeypatch):
    a_step_in_doubt_is_resent_blindly(monkeypatch.setattr)
    failed = next(h for seed in range(SEEDS) if (h := run(plan(seed))).violations)
    shrunk = shrink(failed)
    names = {item.name for item in shrunk.schedule.items}
    assert len(names) <= 4
    assert run(failed.schedule.only(names)).violations == shrunk.violations != []
    for name in names:
        assert run(failed.schedule.only(names - {name})).violations == []
