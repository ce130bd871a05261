"""The calls that change notes. Those that destroy one are left out, so using one fails the test."""

from collections.abc import Callable, Collection
from typing import Any

from trio_bridge.testing.model import markdown
from trio_bridge.testing.model.javascript import Json, Thrown
from trio_bridge.testing.model.journal import daily_document
from trio_bridge.testing.model.note import Note, Reference, RichText, without_references

from . import cards, hidden
from .reads import alias_record
from .state import TYPES, State

_BOOLEANS = (True, False)
_Setter = Callable[[State, Note, Json], Any]


def _choice(args: Json, name: str, choices: Collection[object]) -> Any:
    value = args.get(name)
    # Null is not undefined, and RemNote checks its arguments.
    if value not in choices or (value is None and name in args):
        raise Thrown(f"Invalid Method Arguments: {name}")
    return value


def _create(state: State, args: Json) -> Json:
    quirks = state.quirks
    parent = state.own(args["parentId"]).id if "parentId" in args else None
    text = "" if quirks.creates_blank else args["markdown"]
    line = markdown.parse_line(text.replace("→", " >> "))
    note = state.notes.add(
        "",
        None if quirks.creates_at_top_level else parent,
        index=0 if quirks.creates_first else None,
    )
    note.created_at = state.now()
    state.notes.retitle(note.id, _resolved(state, note, line.front))
    if line.back is not None:
        note.back_text = _resolved(state, note, line.back)
        note.type, note.direction = line.type, line.direction
    return state.record(note)


def _resolved(state: State, note: Note, pieces: markdown.Inline) -> RichText:
    text: RichText = ()
    for piece in pieces:
        if not isinstance(piece, markdown.Mention):
            text += (piece,)
            continue
        target = (state.notes.named(piece.name) or [state.notes.add(piece.name)])[0]
        if piece.is_tag:
            state.notes.tag(note.id, target.id)
        else:
            text += (Reference(target.id),)
    return text


def _set_text(state: State, note: Note, args: Json) -> None:
    state.notes.retitle(note.id, state.take_text(args["text"]))
    if state.quirks.edit_renews_cards:
        cards.renew(state, note)


def _set_back(state: State, note: Note, args: Json) -> None:
    note.back_text = state.take_text(args["backText"]) if "backText" in args else None
    # Forward is the default, and notes spell it out only while they have a back.
    if note.direction in (None, "forward"):
        note.direction = None if note.back_text is None else "forward"
    if state.quirks.edit_renews_cards:
        cards.renew(state, note)


def _set_parent(state: State, note: Note, args: Json) -> None:
    parent = None if args["parentId"] is None else state.own(args["parentId"])
    index = args.get("positionAmongstSiblings", 0)
    if type(index) is not int or index < 0:
        raise Thrown("Invalid Method Arguments: positionAmongstSiblings")
    if parent:
        if state.notes.is_within(parent.id, note.id):
            raise Thrown("A Rem cannot be moved under itself")
        index = max(0, index - len(state.hidden_children(parent)))
        if state.quirks.counts_before_removal:
            index -= note in state.notes.children(parent.id)[:index]
    state.notes.move(note.id, args["parentId"], index)
    if state.quirks.move_renews_cards:
        cards.renew(state, note)


def _set_type(state: State, note: Note, args: Json) -> None:
    names: dict[int | None, str | None] = {code: name for name, code in TYPES.items()}
    if not state.quirks.type_required:
        names[None] = None
    note.type = names[_choice(args, "type", list(names))]


def _set_practice(state: State, note: Note, args: Json) -> None:
    wanted = _choice(args, "enablePractice", _BOOLEANS)
    if not state.quirks.ignores_practice:
        note.practice = wanted


def _set_slot(_: State, note: Note, args: Json) -> None:
    wanted = _choice(args, "isSlot", _BOOLEANS)
    note.property_type = (note.property_type or "text") if wanted else None


def _field(field: str, name: str, choices: Collection[object]) -> _Setter:
    return lambda _, note, args: setattr(note, field, _choice(args, name, choices))


def _switch_powerup(note: Note, code: str, on: bool) -> None:
    if field := {"o": "document", "w": "card_item"}.get(code):
        setattr(note, field, on)
    elif on and code not in hidden.powerups_of(note):
        note.powerups[code] = {}
    if not on:
        note.powerups.pop(code, None)
        if code == "r":
            note.font_size = None
        if code == "l":
            note.aliases.clear()


def _set_powerup_property(state: State, note: Note, args: Json) -> None:
    code, slot, value = args["powerupCode"], args["powerupSlot"], state.take_text(args["value"])
    _switch_powerup(note, code, True)
    note.powerups.setdefault(code, {})[slot] = value


def _set_cell(state: State, note: Note, args: Json) -> None:
    column = state.own(args["propertyId"])
    if "value" in args and (value := state.take_text(args["value"])):
        note.values[column.id] = value
    else:
        note.values.pop(column.id, None)


def _alias(state: State, note: Note, args: Json) -> Json:
    text = without_references(state.take_text(args["aliasText"]))
    if text not in note.aliases:
        note.aliases.append(text)
    return alias_record(state, hidden.aliases(note)[note.aliases.index(text)])


_SETTERS: dict[str, _Setter] = {
    "setText": _set_text,
    "setBackText": _set_back,
    "setParent": _set_parent,
    "setType": _set_type,
    "setPracticeDirection": _field(
        "direction", "direction", ("forward", "backward", "both", "none")
    ),
    "setEnablePractice": _set_practice,
    "setIsMultilineCard": _field("card_item", "isCardItem", _BOOLEANS),
    "setIsSlot": _set_slot,
    "setIsDocument": _field("document", "isDocument", _BOOLEANS),
    "setFontSize": _field("font_size", "fontSize", ("H1", "H2", "H3", None)),
    "addTag": lambda state, note, args: state.notes.tag(note.id, state.own(args["tagId"]).id),
    "removeTag": lambda state, note, args: state.notes.untag(note.id, args["tagId"]),
    "addPowerup": lambda _, note, args: _switch_powerup(note, args["powerupCode"], True),
    "removePowerup": lambda _, note, args: _switch_powerup(note, args["powerupCode"], False),
    "setPowerupProperty": _set_powerup_property,
    "setTagPropertyValue": _set_cell,
    "getOrCreateAliasWithText": _alias,
}


def _on_a_note(setter: _Setter) -> Callable[[State, Json], Any]:
    def write(state: State, args: Json) -> Any:
        note = state.own(args["remId"])
        # A multi-line item gives its parent a card.
        family = [note, state.own(note.parent)] if "isCardItem" in args and note.parent else [note]
        before = [cards.card_types(state, each) for each in family]
        response = setter(state, note, args)
        for each, had in zip(family, before, strict=True):
            for kind in set(cards.card_types(state, each)) - {*had, *each.reviews}:
                state.card_births[each.id, kind] = state.now()
        if setter is not _set_cell:
            state.stamp(note)
        return response

    return write


WRITES: dict[str, Callable[[State, Json], Any]] = {
    **{f"rem.{name}": _on_a_note(setter) for name, setter in _SETTERS.items()},
    "rem.createSingleRemWithMarkdown": _create,
    "date.getTodaysDoc": lambda state, _: state.record(daily_document(state.notes, state.now())),
}
