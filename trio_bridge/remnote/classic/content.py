"""A note with its content, such that no note's text passes for further notes.

Cancelling leaves nothing behind.
"""

from attrs import evolve

from trio_bridge.remnote import note_lines
from trio_bridge.remnote.classic import branch_reads
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.models import Item, View


async def unambiguous(client: Client, item: Item, view: View) -> Item:
    """The plugin's Markdown does not escape a line break, so where it must, this gets the tree."""
    if not note_lines.has_false_bullets(item):
        return item
    tree = await branch_reads.read(
        client, item, view.depth, compact=True, child_limit=view.child_limit + 1
    )
    if tree is None:
        branch_reads.warn_of_false_bullets(client, item)
        return item
    children = tree.content_structured
    return evolve(item, content=None, content_properties=None, content_structured=children)
