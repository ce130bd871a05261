"""Completes an argument while the user types: quickly, or not at all."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio

from trio_bridge.calls import CallError
from trio_bridge.link.outcomes import NotSent
from trio_bridge.remnote.runner import Notes
from trio_bridge.remnote.session import Session
from trio_bridge.server.rendering import scrub

Suggest = Callable[[Session, str], Awaitable[list[str]]]
"""Gives the values that what was typed so far may become, best first."""

COMPLETION_SECONDS = 1
MAX_TYPED_LENGTH = 500


async def complete(notes: Notes, suggest: Suggest, typed: str) -> list[str]:
    """Empty when the plugin is away, slow or unwilling. Cancelling leaves nothing behind."""
    plugin = await notes.link.attach(0)
    if len(typed) <= MAX_TYPED_LENGTH and not isinstance(plugin, NotSent):
        with trio.move_on_after(COMPLETION_SECONDS), suppress(CallError):
            session = await notes.session(plugin)
            return list(map(scrub, await suggest(session, typed)))
    return []
