"""Knowledge bases of awkward shapes, each under the note `root`."""

from trio_bridge.testing.model import KnowledgeBase


def empty():
    notes = KnowledgeBase()
    notes.add("Course", id="root", document=True)
    return notes


def bushy(*widths, text="Note"):
    """Each note at level n has `widths[n]` children."""
    notes, parents = empty(), ["root"]
    for level, width in enumerate(widths):
        parents = [
            notes.add(f"{text} {level}.{place}.{index}", parent).id
            for place, parent in enumerate(parents)
            for index in range(width)
        ]
    return notes


def chain(length):
    return bushy(*[1] * length)


def ids_under(notes, root="root"):
    return [(level, note.id) for level, note in notes.descendants(root)]
