"""The document that holds what the bridge has taken away. The user empties it.

Cancelling leaves nothing behind.
"""

from trio_bridge.calls import refuse
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.markers import TRASH_TITLE, at_top_level, is_trash
from trio_bridge.remnote.bundled.records import Record, records


async def trash_id(client: Client) -> str | None:
    """None if there is no trash document yet."""
    found = await client.one(at_top_level(TRASH_TITLE))
    return next((note.id for note in records([found]) if is_trash(note)), None)


def check_not_trash(parent: Record) -> None:
    """What is put there is hidden from every read, and would stay in practice."""
    if is_trash(parent):
        raise refuse(f"Note {parent.id} is the bridge's trash. Choose another parent.")
