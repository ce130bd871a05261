"""What the server sends a client unasked: resource updates, logs and progress, in both eras.

A legacy client subscribes and sets a log level for its whole session. A modern one has no session:
it holds a `subscriptions/listen` request open, and gives a log level with each request.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, get_args

import mcp_types as types
import trio
from attrs import Factory, define
from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from trio_bridge.calls import CallError, Failure, NotFoundError, refuse
from trio_bridge.link.protocol import PluginChanged
from trio_bridge.server.changes import MAX_SUBSCRIPTIONS, Changes, Subscriber, Updated
from trio_bridge.server.quoting import abridge
from trio_bridge.server.rendering import Result, scrub
from trio_bridge.server.resources import SCHEME, Address, Resource, locate

Context = ServerRequestContext[Any]

MAX_LISTENS = 1000

_LEVELS: tuple[types.LoggingLevel, ...] = get_args(types.LoggingLevel)  # From debug upwards.


@define
class SessionState:
    """What a legacy client has asked for. It is each of its requests' `lifespan_context`."""

    level: types.LoggingLevel | None = None
    subscriber: Subscriber | None = None
    sending: trio.CancelScope = Factory(trio.CancelScope)


class Notifier:
    """Each client's news is sent by a task of its own, so one that stops reading delays nobody."""

    def __init__(self, resources: list[Resource], changes: Changes, nursery: trio.Nursery) -> None:
        self._resources = resources
        self._changes = changes
        self._nursery = nursery
        self._listens = 0

    @asynccontextmanager
    async def open_session(self, server: object) -> AsyncIterator[SessionState]:
        """The SDK's lifespan, which each session enters. Leaving or cancelling ends its news."""
        state = SessionState()
        try:
            yield state
        finally:
            state.sending.cancel()
            if state.subscriber:
                self._changes.drop(state.subscriber)

    async def subscribe(
        self, context: Context, params: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        """Cancelling may leave the subscription in place, until the session ends."""
        # Hosts may offer one URI to all their servers. Another's is no error, and never changes.
        if params.uri.startswith(SCHEME):
            address = locate(self._resources, params.uri)
            await self._changes.subscribe(self._subscriber(context), {params.uri: address})
        return types.EmptyResult()

    async def unsubscribe(
        self, context: Context, params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        """Never waits, so there is nothing to cancel."""
        self._changes.unsubscribe(self._subscriber(context), params.uri)
        return types.EmptyResult()

    async def set_level(
        self, context: Context, params: types.SetLevelRequestParams
    ) -> types.EmptyResult:
        """Never waits, so there is nothing to cancel."""
        _state(context).level = params.level
        self._changes.follow_plugin(self._subscriber(context))
        return types.EmptyResult()

    async def listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        """Send updates until cancelled, which ends these subscriptions."""
        if self._listens >= MAX_LISTENS:
            raise refuse(f"The limit is {MAX_LISTENS:,} open listen requests. End some first.")
        addresses: dict[str, Address] = {}
        for uri in dict.fromkeys(params.notifications.resource_subscriptions or ()):
            if len(addresses) <= MAX_SUBSCRIPTIONS:  # One too many is enough to be refused.
                with suppress(NotFoundError):  # The acknowledgement shows that it was left out.
                    addresses[uri] = locate(self._resources, uri)
        subscriber = Subscriber()
        meta: dict[str, Any] = {SUBSCRIPTION_ID_META_KEY: context.request_id}
        self._listens += 1
        try:
            await self._changes.subscribe(subscriber, addresses)
            await _send(context, _acknowledgement(params.notifications, list(addresses), meta))
            while True:
                news = await subscriber.receive()
                assert isinstance(news, Updated), "only a session follows the plugin"
                await _send(context, _update(news, meta))
        finally:
            self._listens -= 1
            self._changes.drop(subscriber)

    def _subscriber(self, context: Context) -> Subscriber:
        """A legacy session's subscriber. It is made on first use, and ends with the session."""
        state = _state(context)
        if state.subscriber is None:
            state.subscriber = Subscriber()
            self._nursery.start_soon(_forward, state.subscriber, context.session, state)
        return state.subscriber


class Reporter:
    """One call's `Progress`. MCP requires each report to be further on than the last."""

    def __init__(self, context: Context) -> None:
        self._session = context.session
        self._done = float("-inf")

    async def __call__(self, done: float, total: float | None, message: str) -> None:
        if done > self._done:
            self._done = done
            await self._session.report_progress(done, total, scrub(message))


async def logged(context: Context, tool: str, answer: Callable[[], Awaitable[Result]]) -> Result:
    """Run a call, and log it to its client. Cancelling cancels the call, and logs no end."""
    tool = abridge(tool)
    await _log(context, "debug", f"{tool}: started")
    started = trio.current_time()

    def ending(outcome: str) -> str:
        return f"{tool}: {outcome} after {(trio.current_time() - started) * 1000:.0f} ms"

    try:
        result = await answer()
    except CallError as caught:
        error = caught
    else:
        await _log(context, "info", ending("done"))
        return result
    level: types.LoggingLevel = "error" if error.failure is Failure.UNKNOWN else "warning"
    await _log(context, level, ending(error.failure))
    await _log(context, "debug", f"{tool}: {error.message}")  # It may quote a note.
    raise error


def log_level(context: Context) -> types.LoggingLevel | None:
    """The least that this request's client wants to hear, if it has asked for logs at all."""
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        level: Any = context.meta and context.meta.get(types.LOG_LEVEL_META_KEY)
        return level or None
    return _state(context).level


async def _log(context: Context, level: types.LoggingLevel, message: str) -> None:
    """Tell a client of its own request, on that request's stream."""
    if _passes(level, log_level(context)):
        await _send(context, _log_message(level, "calls", message))


async def _forward(subscriber: Subscriber, session: ServerSession, state: SessionState) -> None:
    with state.sending:
        while True:
            news = await subscriber.receive()
            if isinstance(news, Updated):
                await session.send_notification(_update(news, None))
                continue
            level, message = _describe(news)
            if _passes(level, state.level):
                await session.send_notification(_log_message(level, "plugin", message))


def _state(context: ServerRequestContext[SessionState]) -> SessionState:
    return context.lifespan_context


async def _send(context: Context, notification: types.ServerNotification) -> None:
    await context.session.send_notification(notification, context.request_id)


def _passes(level: types.LoggingLevel, least: types.LoggingLevel | None) -> bool:
    return least is not None and _LEVELS.index(level) >= _LEVELS.index(least)


def _describe(change: PluginChanged) -> tuple[types.LoggingLevel, str]:
    if change.plugin is None:
        return "warning", "The RemNote plugin disconnected."
    return "notice", f"The RemNote plugin connected (version {abridge(change.plugin.version)})."


def _log_message(level: types.LoggingLevel, logger: str, text: str) -> types.ServerNotification:
    # Built here because the SDK's helper warns, on stderr, that the modern era deprecates logs.
    params = types.LoggingMessageNotificationParams(level=level, logger=logger, data=scrub(text))
    return types.LoggingMessageNotification(params=params)


def _update(news: Updated, meta: dict[str, Any] | None) -> types.ServerNotification:
    params = types.ResourceUpdatedNotificationParams(uri=scrub(news.uri), _meta=meta)
    return types.ResourceUpdatedNotification(params=params)


def _acknowledgement(
    asked: types.SubscriptionFilter, uris: list[str], meta: dict[str, Any]
) -> types.ServerNotification:
    # The lists never change while the server runs, so those promises are easily kept.
    granted = types.SubscriptionFilter(
        tools_list_changed=asked.tools_list_changed or None,
        prompts_list_changed=asked.prompts_list_changed or None,
        resources_list_changed=asked.resources_list_changed or None,
        resource_subscriptions=list(map(scrub, uris)) or None,
    )
    params = types.SubscriptionsAcknowledgedNotificationParams(notifications=granted, _meta=meta)
    return types.SubscriptionsAcknowledgedNotification(params=params)
