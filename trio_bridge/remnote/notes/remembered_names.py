"""Checks that the notes which a repeat remembers are still there.

Cancelling leaves nothing behind.
"""

from collections.abc import Mapping

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.concurrency import each
from trio_bridge.remnote.errors import NoteNotFoundError
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip


class StaleEntryError(CallError):
    """The notes that the entry's first call meant are not there, so the entry does not apply."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            Failure.REFUSED,
            f"This repeats an earlier call, but {cause}. This repeat wrote nothing. To finish "
            "the earlier call, open its knowledge base and repeat it. To start afresh with the "
            "notes as they are now, call again with force: true.",
        )


def gone(given: str, rem_id: str) -> StaleEntryError:
    meant = f"the note {rem_id}" if given == rem_id else f"{clip(given, 200)!r} ({rem_id})"
    return StaleEntryError(
        f"{meant}, which that call meant, has been deleted, or RemNote now has another knowledge "
        "base open"
    )


async def exists(session: Session, rem_id: str) -> bool:
    try:
        await session.notebook.note(rem_id)
    except NoteNotFoundError:
        return False
    return True


async def check(session: Session, ids: Mapping[str, str]) -> None:
    """`ids` has the id that each name meant. Raises `StaleEntryError` if one is gone."""

    async def check_one(given: str) -> None:
        if not await exists(session, ids[given]):
            raise gone(given, ids[given])

    await each(check_one, list(ids))
