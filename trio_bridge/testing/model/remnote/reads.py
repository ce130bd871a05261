"""The calls that change nothing. None stands for no response."""

from collections.abc import Callable
from typing import Any

from trio_bridge.testing.model.elements import to_pieces
from trio_bridge.testing.model.javascript import Json, Thrown
from trio_bridge.testing.model.note import Note, Reference, without_references
from trio_bridge.testing.model.search_index import search

from . import cards, hidden
from .state import State

SEARCH_CANDIDATES = 1000
DEFAULT_RESULTS = 50
_PANE = "pane"


def _record(state: State, note: Note | None) -> Json | None:
    return state.record(note) if note else None


def _many(state: State, found: list[Json | None]) -> list[Json | None]:
    return found if state.quirks.holes else [each for each in found if each]


def _all(state: State, look: Callable[[], list[Json]]) -> list[Json]:
    if state.quirks.get_all_fails:
        raise Thrown("getAll has been removed from the plugin API")
    return look()


def _every_note(state: State) -> list[Json]:
    roots = state.notes.children(None)
    return state.records(note for root in roots for note in (root, *_below(state, root)))


def _below(state: State, root: Note) -> list[Note]:
    found, stack = [], state.children(root)[::-1]
    while stack:
        found.append(note := stack.pop())
        stack += state.children(note)[::-1]
    return found


def _descendants(state: State, note: Note, _: Json) -> list[Json]:
    return state.records(state.shuffled(_below(state, note), state.quirks.shuffled_descendants))


def _children(state: State, note: Note, _: Json) -> list[Json]:
    return state.records(state.shuffled(state.children(note), state.quirks.shuffled_children))


def _by_name(state: State, args: Json) -> Json | None:
    named = state.notes.named(without_references(to_pieces(args["name"])))
    return _record(state, next((n for n in named if n.parent == args.get("parentId")), None))


def _search(state: State, args: Json) -> list[Json]:
    query, options = without_references(to_pieces(args["queryText"])), args.get("options") or {}
    indexed = state.now() - max(state.quirks.search_lag, state.index_lag)
    hits = search(state.notes.notes.values(), query, "any-word", indexed)[:SEARCH_CANDIDATES]
    if context := args.get("searchContextRemId"):
        hits = [note for note in hits if state.notes.is_within(note.id, context)]
    if options.get("filterOnlyConcepts"):
        hits = [note for note in hits if note.type == "concept"]
    return state.records(hits[: options.get("numResults", DEFAULT_RESULTS)])


def _tags(state: State, note: Note, _: Json) -> list[Json]:
    codes = {} if state.quirks.unlisted_powerups else hidden.powerups_of(note)
    return state.records([*map(state.own, note.tags), *map(hidden.powerup, codes)])


def _tagged(state: State, tag: Note, _: Json) -> list[Json]:
    if state.notes.find(tag.id) or state.quirks.unlisted_powerups:
        return state.records(state.notes.tagged(tag.id))
    code = tag.id.partition("~")[2]
    return state.records(n for n in state.notes.notes.values() if code in hidden.powerups_of(n))


def _referring(state: State, target: Note, _: Json) -> list[Json]:
    def refers(note: Note) -> bool:
        pieces = note.front_text + (note.back_text or ())
        return any(isinstance(piece, Reference) and piece.target == target.id for piece in pieces)

    notes = state.notes.notes.values()
    return state.records(
        n for own in notes for n in (own, *state.hidden_children(own)) if refers(n)
    )


def _position(state: State, note: Note, _: Json) -> int:
    parent = state.find(note.parent)
    ids = [each.id for each in (state.children(parent) if parent else state.notes.children(None))]
    position = ids.index(note.id) if note.id in ids else 0
    return (
        state.positions.setdefault(note.id, position) if state.quirks.stale_positions else position
    )


def alias_record(state: State, alias: Note) -> Json:
    record = state.record(alias)
    return {"text": record["text"]} if state.quirks.aliases_without_ids else record


def _powerup_property(_: State, note: Note, args: Json) -> str:
    settings = hidden.powerups_of(note).get(args["powerupCode"], {})
    return without_references(settings.get(args["powerupSlot"], ()))


_OF_A_NOTE: dict[str, Callable[[State, Note, Json], Any]] = {
    "findOne": lambda state, note, _: state.record(note),
    "getDescendants": _descendants,
    "allRemInDocumentOrPortal": _descendants,
    "getChildrenRem": _children,
    "getParentRem": lambda state, note, _: _record(state, state.find(note.parent)),
    "getTagRems": _tags,
    "taggedRem": _tagged,
    "remsReferencingThis": _referring,
    "getCards": lambda state, note, _: cards.cards_of(
        state, note, idle=not state.quirks.hides_idle_cards
    ),
    "positionAmongstSiblings": _position,
    "getPracticeDirection": lambda _, note, __: note.direction or "forward",
    "getEnablePractice": lambda _, note, __: note.practice,
    "isMultilineCard": lambda _, note, __: note.card_item,
    "isSlot": lambda _, note, __: note.property_type is not None,
    "isDocument": lambda _, note, __: note.document,
    "isPowerupProperty": lambda _, note, __: note.metadata_row,
    "getFontSize": lambda _, note, __: note.font_size,
    "getPropertyType": lambda _, note, __: note.property_type,
    "hasPowerup": lambda _, note, args: args["powerupCode"] in hidden.powerups_of(note),
    "getPowerupProperty": _powerup_property,
    "getTagPropertyValue": lambda state, note, args: state.give_text(
        note.values.get(args["propertyId"], ())
    ),
    "getAliases": lambda state, note, _: [alias_record(state, a) for a in hidden.aliases(note)],
    # A simulated knowledge base has no folders or table views, and its portals show nothing.
    "isFolder": lambda *_: False,
    "isTable": lambda *_: False,
    "getPortalDirectlyIncludedRem": lambda *_: [],
}


def _of_a_note(look: Callable[[State, Note, Json], Any]) -> Callable[[State, Json], Any]:
    def read(state: State, args: Json) -> Any:
        note = state.find(args["remId"])
        return look(state, note, args) if note else None

    return read


READS: dict[str, Callable[[State, Json], Any]] = {
    **{f"rem.{name}": _of_a_note(look) for name, look in _OF_A_NOTE.items()},
    "rem.findMany": lambda state, args: _many(
        state, [_record(state, state.find(each)) for each in args["remIds"]]
    ),
    "rem.findByName": _by_name,
    "rem.getAll": lambda state, _: _all(state, lambda: _every_note(state)),
    "search.search": _search,
    "card.getAll": lambda state, _: _all(state, lambda: cards.every_card(state)),
    "card.findOne": lambda state, args: cards.find_card(state, args["id"]),
    "card.findMany": lambda state, args: _many(
        state, [cards.find_card(state, each) for each in args["ids"]]
    ),
    "card.getType": lambda state, args: (cards.find_card(state, args["id"]) or {}).get("cardType"),
    "focus.getFocusedRem": lambda state, _: _record(state, state.find(state.focused)),
    "window.getFocusedPaneId": lambda *_: _PANE,
    "window.getOpenPaneRemId": lambda state, args: (
        state.focused if args["paneId"] == _PANE else None
    ),
    "kb.getCurrentKnowledgeBaseData": lambda state, _: {
        "_id": state.notes.id,
        "name": state.notes.name,
    },
    "kb.isPrimaryKnowledgeBase": lambda *_: True,
    "powerup.getPowerupByCode": lambda state, args: state.record(
        hidden.powerup(args["powerupCode"])
    ),
    "settings.getSetting": lambda state, args: state.settings.get(args["settingId"]),
}
