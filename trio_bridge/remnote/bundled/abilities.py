"""What the bundled plugin can do: all that the bridge asks, in every version."""

from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.journal.steps import Attempt, Kind
from trio_bridge.remnote.models import Extra, Item

_NEVER = (
    "delete a note for good: it moves notes to a trash document, which the user empties",
    "make a table or a column",
    "record a review",
)

_KEEPS_NOTES = "An undo leaves the notes that this entry added."
_FOR_GOOD = {
    Kind.ALIASES: "To take aliases back, give addAliases or removeAliases to remnote_update_note.",
    Kind.LINES: _KEEPS_NOTES,
    Kind.NOTE: _KEEPS_NOTES,
    Kind.NEW_TAG: "An undo leaves the tags that this entry made.",
}


class BundledAbilities:
    def has(self, ability: Ability) -> bool:
        return True

    def offers(self, feature: Feature) -> bool:
        return True

    def require(self, ability: Ability, instead: str = "") -> None:
        pass

    def cannot(self) -> tuple[str, ...]:
        return ()

    def never(self) -> tuple[str, ...]:
        return _NEVER

    def problem(self) -> str | None:
        return None

    def caveat(self, ability: Ability) -> str:
        return f"This result had to do without a way to {ability.value}"

    def hides_backs(self, any_note: Item) -> str | None:
        return None

    def unrendered(self, any_note: Item, extras: Extra) -> str | None:
        if Extra.MARKS in extras:
            return None
        return (
            "Not shown, to spare RemNote: heading marks, and the mark of a card whose answer "
            "begins after its third child. `trio-bridge export` shows them."
        )

    def tag_name_problem(self, name: str) -> str | None:
        return None

    def why_irreversible(self, attempt: Attempt) -> str | None:
        return _FOR_GOOD.get(attempt.kind)
