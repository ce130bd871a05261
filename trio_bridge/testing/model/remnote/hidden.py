"""Notes that the user never sees: built-in powerups, their slots, and a note's hidden children.

They are made up on demand from the note's own fields, so the classic plugin's view of the same
knowledge base is unchanged. A hidden child's front refers to a slot, and its back is the value.
"""

from trio_bridge.testing.model.knowledge_base import KnowledgeBase
from trio_bridge.testing.model.note import Note, Reference, RichText

_POWERUP = "powerup"
_NAMES = {
    **{"o": "Document", "w": "Card Item", "u": "Disable Cards", "de": "Deck", "e": "Edit Later"},
    **{"d": "Daily Document", "r": "Header", "l": "Aliases", "i": "List Item"},
    **{"mc": "Multiple Choice", "r~s": "Size", "l~a": "Aliases", "de~s": "Status"},
}


def powerup(*codes: str) -> Note:
    """A built-in powerup by its code, or with a second code one of its slots."""
    key = "~".join(codes)
    note = Note(f"{_POWERUP}~{key}", front_text=(_NAMES.get(key, key),))
    if len(codes) > 1:
        note.parent, note.property_type = f"{_POWERUP}~{codes[0]}", "text"
    return note


def powerups_of(note: Note) -> dict[str, dict[str, RichText]]:
    """Each powerup that a note has, with its settings."""
    flags = {"o": note.document, "w": note.card_item, "d": note.daily, "l": note.aliases}
    found: dict[str, dict[str, RichText]] = {code: {} for code, on in flags.items() if on}
    if note.font_size:
        found["r"] = {"s": (note.font_size,)}
    return found | note.powerups


def aliases(note: Note) -> list[Note]:
    holder = f"{note.id}~aliases"
    return [Note(f"{holder}~{n}", holder, (text,)) for n, text in enumerate(note.aliases)]


def children(base: KnowledgeBase, note: Note) -> list[Note]:
    if not base.find(note.id):
        owner = base.find(note.id.removesuffix("~aliases"))
        return aliases(owner) if owner else []
    if not (note.aliases or note.values or note.powerups or note.font_size):
        return []

    def row(key: str, slot: str, value: RichText | None, built_in: bool) -> Note:
        return Note(f"{note.id}~{key}", note.id, (Reference(slot),), value, metadata_row=built_in)

    rows = [row("aliases", powerup("l", "a").id, None, True)] if note.aliases else []
    for code, slots in powerups_of(note).items():
        rows += [row(f"{code}~{s}", powerup(code, s).id, value, True) for s, value in slots.items()]
    return rows + [row(f"cell~{slot}", slot, value, False) for slot, value in note.values.items()]


def find(base: KnowledgeBase, note_id: object) -> Note | None:
    if not isinstance(note_id, str) or "~" not in note_id:
        return None
    head, *codes = note_id.split("~")
    if head == _POWERUP:
        return powerup(*codes)
    owner = base.find(head)
    candidates = [*children(base, owner), *aliases(owner)] if owner else []
    return next((note for note in candidates if note.id == note_id), None)
