"""Requests that await a reply: the deadline, the memory channel and the disconnect.

Each request waits on a channel of its own, inside a cancel scope of its own. Four things can end
the wait, and trio lets exactly one of them win:

    the reply       `settle` puts it in the channel
    the deadline    the scope cancels itself
    a disconnect    `end` cancels the scope of every request, in one step
    the caller      some outer scope is cancelled, and `Cancelled` passes through

None of them touches the socket, so none can harm another request. All that is left to learn is
whether the writer had taken the frame, which is the difference between `NotSent` and `Unknown`.

The owner's connection to the plugin and a guest's connection to the owner both use this.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import AnyStr, Generic

import trio
from attrs import define, frozen

from trio_bridge.link.outbox import Outbox
from trio_bridge.link.outcomes import Cause, NotSent, Outcome, Unknown

MAX_PENDING = 1000

_TOO_MANY = NotSent(
    Cause.LIMIT,
    f"{MAX_PENDING:,} requests are waiting for RemNote already, which is the limit. "
    "Make fewer calls at once.",
)
_ID_IN_USE = NotSent(Cause.LIMIT, "A request with this id is still pending. Use a new id.")
_WITHDRAWN = NotSent(Cause.CANCELLED, "The call was cancelled before this request was sent.")


@define
class Request(Generic[AnyStr]):
    id: str
    frame: AnyStr
    # Someone has the id on record, and wants to hear its fate even if the caller is cancelled.
    tracked: bool = False
    # Set when the wait is over, however it ended.
    sent: bool = False


@frozen
class _Waiter:
    channel: trio.MemorySendChannel[Outcome]
    scope: trio.CancelScope


class Pending(Generic[AnyStr]):
    def __init__(
        self,
        outbox: Outbox[AnyStr],
        on_late: Callable[[str, Outcome], None],
        explain_deadline: Callable[[float], str],
    ) -> None:
        self._outbox: Outbox[AnyStr] = outbox
        self._on_late = on_late
        self._explain_deadline = explain_deadline
        self._waiters: dict[str, _Waiter] = {}
        self.ended: NotSent | None = None

    async def request(self, request: Request[AnyStr], timeout: float) -> Outcome:
        """Queue a request and wait for its outcome. The deadline covers queueing and sending.

        Cancelling withdraws the request if it is still queued. If not, it runs all the same, and
        its reply goes to `on_late`.
        """
        try:
            # A caller that is cancelled already must not get a frame past the writer.
            await trio.lowlevel.checkpoint_if_cancelled()
            if refusal := self._refusal(request):
                await trio.lowlevel.cancel_shielded_checkpoint()
                return refusal
            with trio.move_on_after(max(timeout, 0)) as scope:
                return await self._exchange(request, scope)
        except trio.Cancelled:
            # There is no returning an outcome to this caller, so it goes the way of late replies.
            if request.tracked and not request.sent:
                self._on_late(request.id, _WITHDRAWN)
            raise

        # Our own scope was cancelled, by the disconnect or else by the deadline.
        why = self.ended or NotSent(Cause.DEADLINE, self._explain_deadline(timeout))
        return Unknown(why.cause, why.reason) if request.sent else why

    async def _exchange(self, request: Request[AnyStr], scope: trio.CancelScope) -> Outcome:
        # Room for one, so that the reader never waits for a caller.
        send, receive = trio.open_memory_channel[Outcome](1)
        self._waiters[request.id] = _Waiter(send, scope)
        self._outbox.put(request.frame, key=request.id)
        try:
            return await receive.receive()
        finally:
            # Nothing here awaits, so it runs whole even in a cancelled scope, with no shield.
            self._waiters.pop(request.id, None)
            request.sent = not self._outbox.withdraw(request.id)
            # A reply can land after the scope is cancelled and before this task runs again.
            with suppress(trio.WouldBlock):
                self._on_late(request.id, receive.receive_nowait())

    def _refusal(self, request: Request[AnyStr]) -> NotSent | None:
        if self.ended:
            return self.ended
        if request.id in self._waiters:
            return _ID_IN_USE
        return _TOO_MANY if len(self._waiters) >= MAX_PENDING else None

    def settle(self, request_id: str, outcome: Outcome) -> None:
        """Hand an outcome to its caller, or to `on_late` if nobody waits for it."""
        if waiter := self._waiters.pop(request_id, None):
            waiter.channel.send_nowait(outcome)
        else:
            self._on_late(request_id, outcome)

    def end(self, cause: Cause, reason: str) -> None:
        """Cancel every pending request in the same instant, and refuse all later ones."""
        self.ended = self.ended or NotSent(cause, reason)
        for waiter in self._waiters.values():
            waiter.scope.cancel(reason=reason)
