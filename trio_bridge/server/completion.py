"""Completes an argument while the user types: quickly, or not at all."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio

from trio_bridge.calls import CallError, no_progress
from trio_bridge.link.outcomes import NotSent
from trio_bridge.link.protocol import Link
from trio_bridge.remnote.runner import open_session
from trio_bridge.remnote.session import Session
from trio_bridge.server.rendering import scrub

Suggest = Callable[[Session, str], Awaitable[list[str]]]
"""Gives the values that what was typed so far may become, best first."""

COMPLETION_SECONDS = 1
MAX_TYPED_LENGTH = 500


async def complete(link: Link, suggest: Suggest, typed: str) -> list[str]:
    """Empty when the plugin is away, slow or unwilling. Cancelling leaves nothing behind."""
    plugin = await link.attach(0)
    if len(typed) <= MAX_TYPED_LENGTH and not isinstance(plugin, NotSent):
        with trio.move_on_after(COMPLETION_SECONDS), suppress(CallError):
            session = open_session(plugin, no_progress, trio.current_time(), link.timeout)
            return list(map(scrub, await suggest(session, typed)))
    return []
