"""Cards, which follow from a note's back, direction, clozes and multi-line items."""

from trio_bridge.testing.model.elements import cloze_ids
from trio_bridge.testing.model.javascript import Json
from trio_bridge.testing.model.note import Note, without_references

from .state import DAY_MS, State

_SIDES = {"forward": ["f"], "backward": ["b"], "both": ["f", "b"], "none": []}
#: The days until the next review, for each score that is a grade. RemNote's own are not known.
_INTERVALS = {0: 0, 0.5: 1, 1: 3, 1.5: 7}


def card_types(state: State, note: Note) -> list[str]:
    """The cards that a note's text asks for, practised or not."""
    if note.metadata_row or not state.notes.find(note.id):
        return []
    back = note.back_text or ()
    answered = any(back) or any(child.card_item for child in state.notes.children(note.id))
    sides = _SIDES[note.direction or "forward"] if answered else []
    return list(dict.fromkeys([*sides, *cloze_ids(note.front_text + back)]))


def cards_of(state: State, note: Note, *, idle: bool) -> list[Json]:
    """`idle` includes disabled and paused cards, and reviewed ones that the text no longer has."""
    asked = card_types(state, note)
    if not (asked or note.reviews):
        return []
    lineage = [note, *state.notes.ancestors(note.id)]
    enabled = note.practice and not any("u" in each.powerups for each in lineage)
    paused = any(
        without_references(each.powerups.get("de", {}).get("s", ())) == "Paused" for each in lineage
    )
    cards = []
    for kind in dict.fromkeys([*asked, *note.reviews]):
        active = enabled and kind in asked
        born = state.card_births.get((note.id, kind), note.created_at)
        if born + state.quirks.card_lag <= state.now() and (idle or (active and not paused)):
            cards.append(_record(state, note, kind, state.wall_ms(born), active))
    return cards


def every_card(state: State) -> list[Json]:
    return [c for note in state.notes.notes.values() for c in cards_of(state, note, idle=True)]


def find_card(state: State, card_id: str) -> Json | None:
    note = state.notes.find(card_id.partition("~")[0])
    cards = cards_of(state, note, idle=True) if note else []
    return next((card for card in cards if card["_id"] == card_id), None)


def renew(state: State, note: Note) -> None:
    state.renewals[note.id] = state.renewals.get(note.id, 0) + 1
    note.reviews.clear()


def _record(state: State, note: Note, kind: str, created: int, active: bool) -> Json:
    history = note.reviews.get(kind, [])
    due, wrong = created, 0
    for review in history:
        if review["score"] in _INTERVALS:
            due = review["date"] + _INTERVALS[review["score"]] * DAY_MS
            wrong = 0 if review["score"] else wrong + 1
    card: Json = {
        "_id": f"{note.id}~card{state.renewals.get(note.id, 0)}~{kind}",
        "remId": note.id,
        "cardType": kind,
        "createdAt": created,
        "timesWrongInRow": wrong,
    }
    if history or not state.quirks.absent_history:
        card["history"] = [dict(review) for review in history]
    if active:
        card["activeNextTime"] = due
    return card
