"""Recognises the plugin's temporary note, which a reload or an error leaves with lines in it.

The plugin imports Markdown under a note titled "dummy", moves the lines out one by one, and then
deletes it. So while that note exists, every line exists too, and sending them again doubles them.

Cancelling leaves nothing behind.
"""

import contextlib
from collections.abc import Collection, Sequence

from trio_bridge.calls import CallError
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic import title_search
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.models import Item, Stranded
from trio_bridge.remnote.note_lines import key_of_note

TITLE = "dummy"
# For a write whose place cannot be read.
ADVICE = (
    f"If the plugin's temporary note {TITLE!r} is there, it holds the rest of the lines: move them "
    "out, delete it, and do not use force."
)
_MOST_LINES = 500

Keys = Collection[tuple[str, str]]


async def find(
    client: Client, parent_id: str, notes: Sequence[Item], keys: Keys
) -> Stranded | None:
    """The lines with these fronts and backs that one of a parent's `notes` holds."""
    for note in candidates(notes, keys):
        inside = (await client.tree(note.rem_id, 1, _MOST_LINES)).content_structured
        if lines := tuple(line for line in inside if key_of_note(line) in keys):
            how = "with remnote_organize or " * client.dialect.has(Ability.MOVE)
            advice = (
                f"{len(lines)} of these lines are inside the plugin's temporary note {TITLE!r} "
                f"({note.rem_id}), where a reload or an error has left them unless RemNote is "
                f"still at work. Sending them again would double them. Move them to note "
                f"{parent_id}, {how}by hand, and delete {TITLE!r} in RemNote."
            )
            return Stranded(note, lines, advice)
    return None


async def search(client: Client, keys: Keys) -> Stranded | None:
    """The same, where the parent cannot be read. Search is late to show a note, and may fail."""
    with contextlib.suppress(CallError):
        for note in candidates((await title_search.all_hits(client, TITLE)).notes, keys):
            if note.parent_rem_id and (
                found := await find(client, note.parent_rem_id, [note], keys)
            ):
                return found
    return None


def candidates(notes: Sequence[Item], keys: Keys) -> list[Item]:
    """Where the user's own lines have that title, there is no telling."""
    return [] if (TITLE, "") in keys else [note for note in notes if note.title == TITLE]
