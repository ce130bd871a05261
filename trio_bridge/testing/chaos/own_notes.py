"""The notes that the bridge makes for its own ends on the bundled plugin: markers, and the trash.

They are told as the docs describe them, and not by the bridge's code, so that the two can disagree.
"""

from trio_bridge.testing.model import KnowledgeBase, Note


def is_marker(note: Note) -> bool:
    return note.name.startswith("triobridgemarker")


def is_trash(note: Note) -> bool:
    return note.parent is None and note.name == "trio-bridge trash"


def is_trashed(notes: KnowledgeBase, note: Note) -> bool:
    return any(map(is_trash, notes.ancestors(note.id)))


def siblings(notes: KnowledgeBase, note: Note) -> list[Note]:
    """In order, the note included. Another call's markers may stand anywhere among them."""
    return [each for each in notes.children(note.parent) if not is_marker(each)]
