"""The document that holds what the bridge has taken away. The user empties it.

Cancelling leaves nothing behind.
"""

from trio_bridge.remnote.bundled.calls import call
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.bundled.markers import TRASH_TITLE, is_trash
from trio_bridge.remnote.bundled.records import KEYS, records


async def trash_id(client: Client) -> str | None:
    """None if there is no trash document yet."""
    found = await client.one(
        call("rem.findByName", name=[TRASH_TITLE], parentId=None).picking(*KEYS)
    )
    return next((note.id for note in records([found]) if is_trash(note)), None)
