"""What the bundled plugin can do: all that the bridge asks, in every version."""

from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.journal.steps import Attempt, Kind
from trio_bridge.remnote.models import Extra, Item

_NEVER = (
    "delete a note for good: it moves notes to a trash document, which the user empties",
    "make a table or a column, except from a backup",
    "record a review",
)

_BY_CLASSIC = (
    "It was added through the classic plugin, so nothing shows whether it has changed since. "
    "remnote_organize can trash it."
)
_FOR_GOOD = {
    Kind.TITLE: "The old title was not kept.",
    Kind.PROPERTY: "The old value of the property was not kept, and the note stays in the table.",
    Kind.ALIASES: "To take aliases back, give addAliases or removeAliases to remnote_update_note.",
    Kind.TAGS: "The plugin that made this change did not show which tags the note had.",
    Kind.LINES: _BY_CLASSIC,
    Kind.NOTE: _BY_CLASSIC,
    Kind.NEW_TAG: _BY_CLASSIC,
    Kind.REPLACEMENT: "The old children were not kept.",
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
        if attempt.plugin or (attempt.kind is Kind.TAGS and attempt.undo):
            return None
        return _FOR_GOOD.get(attempt.kind)
