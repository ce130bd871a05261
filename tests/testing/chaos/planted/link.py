"""Mistakes in carrying requests: waits, queues, locks, sockets and the relay."""

import itertools
from contextlib import asynccontextmanager, contextmanager, suppress

import trio
from trio_websocket import ConnectionClosed
from wsproto.events import TextMessage
from wsproto.utilities import LocalProtocolError

from tests.testing.chaos.planted.planting import caught_by, rewrite
from trio_bridge.link import election, heartbeat
from trio_bridge.link.connection import Connection
from trio_bridge.link.guest import Guest
from trio_bridge.link.late import LateOutcomes
from trio_bridge.link.locks import Locks
from trio_bridge.link.outbox import Outbox
from trio_bridge.link.outcomes import Cause, NotSent, Unknown
from trio_bridge.link.owner import Owner
from trio_bridge.link.pending import Pending
from trio_bridge.link.relay.messages import Release
from trio_bridge.link.relay.server import Visit
from trio_bridge.link.tally import Tally
from trio_bridge.link.window import Window


@caught_by("disconnects", "still pending")
def a_disconnect_cancels_nothing(patch):
    def end(self, cause, reason):
        self.ended = self.ended or NotSent(cause, reason)

    patch(Pending, "end", end)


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


@caught_by("replies", "ended as not sent, yet reached")
def a_timeout_is_called_not_sent(patch):
    request = Pending.request

    async def hopeful(*arguments):
        outcome = await request(*arguments)
        timed_out = isinstance(outcome, Unknown) and outcome.cause is Cause.DEADLINE
        return NotSent(outcome.cause, outcome.reason) if timed_out else outcome

    patch(Pending, "request", hopeful)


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


@caught_by("leaks", "is still in the tables")
def a_waiter_outlives_its_request(patch):
    rewrite(patch, Pending._exchange, "self._waiters.pop(request.id, None)", "pass")


@caught_by("leaks", "is still in the tables")
def the_owner_remembers_all_that_it_relayed(patch):
    rewrite(patch, Visit._forward, "self._running.pop(request.id, None)", "pass")


@caught_by("leaks", "is still in the tables")
def a_guest_confirms_nothing(patch):
    rewrite(patch, Guest._receive, "if confirm:", "if False:")


@caught_by("leaks", "keeps a ticket")
def a_dead_guest_keeps_its_locks(patch):
    rewrite(patch, Visit.run, "locks.leave(ticket)", "pass")


@caught_by("leaks", "a waiter for a late reply")
def a_wait_for_a_late_reply_is_never_forgotten(patch):
    rewrite(patch, LateOutcomes.wait, "self._waiters.remove((request_id, send))", "pass")


@caught_by("promptness", "nobody holds it")
def a_freed_lock_calls_nobody(patch):
    rewrite(patch, Locks.leave, "queue[0].called.set()", "pass")


@caught_by("promptness", "its connection has ended")
def a_disconnect_wakes_no_waiter_for_a_lock(patch):
    rewrite(patch, Locks.end, "ticket.called.set()", "pass")


@caught_by("promptness", "it is attached")
def a_new_plugin_wakes_nobody(patch):
    rewrite(patch, Window.set_plugin, "self._attaching.unpark_all()", "pass")


@caught_by("promptness", "the owner has it")
def a_late_reply_wakes_nobody(patch):
    rewrite(patch, LateOutcomes.add, "channel.send_nowait(late)", "pass")


@caught_by("locks", "both hold the lock")
def a_lock_admits_two(patch):
    rewrite(patch, Locks.join, "len(queue) == 1", "len(queue) <= 2")


@caught_by("liveness", "went silent")
def the_heartbeat_drops_nothing(patch):
    rewrite(patch, heartbeat.heartbeat, "connection.end(diagnosis.SILENT)", "pass")


@caught_by("liveness", "a sound connection was dropped")
def a_pong_is_no_sign_of_life(patch):
    rewrite(patch, Connection._receive, "self.frames_heard += 1", "pass")


@caught_by("liveness", "turned away")
def a_newcomer_never_replaces_a_dead_socket(patch):
    rewrite(patch, heartbeat.Challenge.survived, "connection.end(diagnosis.REPLACED)", "pass")


@caught_by("cancellation", "is still queued")
def a_cancelled_request_stays_queued(patch):
    patch(Outbox, "withdraw", lambda self, key: False)


@caught_by("cancellation", "is still queued")
def a_guest_keeps_its_cancellations_to_itself(patch):
    rewrite(patch, Guest.forward, "self._wire.send(m.Cancel(id_))", "pass")


@caught_by("cancellation", "is still queued")
def a_dead_guests_requests_stay_queued(patch):
    rewrite(patch, Visit.run, 'nursery.cancel_scope.cancel(reason="the guest has gone")', "pass")


@caught_by("replies", "ended as not sent, yet reached")
def a_lost_owner_is_taken_to_have_sent_nothing(patch):
    forward = Guest.forward

    async def hopeful(*arguments):
        outcome = await forward(*arguments)
        lost = isinstance(outcome, Unknown) and outcome.cause is Cause.OWNER_LOST
        return NotSent(outcome.cause, outcome.reason) if lost else outcome

    patch(Guest, "forward", hopeful)


@caught_by("replies", "that the plugin did not give it")
def a_stray_reply_goes_to_the_only_waiter(patch):
    settle = Pending.settle

    def generous(self, request_id, outcome):
        only = len(self._waiters) == 1 and getattr(outcome, "frame", None)
        settle(self, next(iter(self._waiters)) if only else request_id, outcome)

    patch(Pending, "settle", generous)


@caught_by("replies", "the journal missed it")
def a_reply_that_ties_with_a_cancellation_is_dropped(patch):
    passing_on = "self._on_late(request.id, receive.receive_nowait())"
    rewrite(patch, Pending._exchange, passing_on, "pass")


@caught_by("replies", "the journal missed it")
def a_reply_dies_with_its_guest(patch):
    rewrite(patch, Visit.run, "self._window.report_late(request_id, outcome)", "pass")


@caught_by("bugs", "ConnectionClosed")
def a_closed_socket_crashes_the_writer(patch):
    rewrite(patch, Connection._write, "suppress(ConnectionClosed)", "suppress()")


@caught_by("cancellation", "the journal has it in doubt")
def a_withdrawn_write_is_not_reported(patch):
    rewrite(patch, Pending.request, "self._on_late(request.id, _WITHDRAWN)", "pass")


@caught_by("liveness", "went silent")
def the_heartbeat_tires_after_its_first_ping(patch):
    rewrite(patch, heartbeat.heartbeat, "rest = PING_INTERVAL - SILENCE_LIMIT", "rest = 150")


@caught_by("leaks", "keeps a ticket")
def a_guest_that_stops_waiting_keeps_its_ticket(patch):
    @asynccontextmanager
    async def hold(self, info, name, patience):
        ticket = next(self._serial)
        failure = await self._wait_for_lock(info, name, ticket, patience)
        try:
            yield failure
        finally:
            self._wire.send(Release(ticket))

    patch(Guest, "hold", hold)
