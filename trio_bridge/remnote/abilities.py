"""What a plugin can do, and what to tell a user who needs more."""

import enum
from typing import Protocol

from trio_bridge.calls import Failure, UnsupportedError
from trio_bridge.remnote.journal.steps import Attempt
from trio_bridge.remnote.models import Extra, Item


class Ability(enum.Enum):
    """Each value ends the sentence "This plugin cannot"."""

    PARENTS = "show a note's parent, or the backs of nested cards"
    SEARCH_BY_TAG = "search by tag"
    CHILD_IDS = "give the ids of a note's children"
    REPLACE = "replace a note's children"
    MARKDOWN = "make flashcards or nested notes from Markdown"
    TABLES = "read tables"
    VISIBLE_TAGS = "show a note's tags"
    TAG_IDS = "tag by id, or tag a journal entry"
    INSERT = "insert children anywhere but last"
    PAGING = "page through results with a cursor"
    TAGGED_NOTES = "list the tagged notes themselves"
    LIST_CHILDREN = "list children page by page"
    MOVE = "move notes"
    DOCUMENTS = "make or unmake documents"
    SCOPED_SEARCH = "search within one note"
    PROPERTIES = "set table properties"
    ID_REFERENCES = "link by [[id:...]]"
    ALIASES = "write aliases"
    LINKS = "show which notes a note links to"


class Feature(enum.Enum):
    """What no update brings: a plugin has it in all its versions, or in none."""

    ALL_MARKS = enum.auto()  # It shows clozes, headings, images and every kind of card.
    REVIEWS = enum.auto()  # It shows each card's grades and due date.
    CHANGE_TIMES = enum.auto()  # It shows when a note last changed.
    BACKLINKS = enum.auto()  # It lists the notes that link to one.
    TODAY = enum.auto()  # It can make the daily document without writing in it.
    OPEN_NOTE = enum.auto()  # It says which note the user has open.
    TRASH = enum.auto()  # It can take a note away, and bring it back.
    EDIT = enum.auto()  # It can change all of a line, and keep what the line does not show.
    BACKUPS = enum.auto()  # It shows all that a backup keeps, and takes a `Recreate`.
    REVERT = enum.auto()  # It takes a `Revert` of its own steps.
    TOP_LEVEL = enum.auto()  # It can list the notes there, look one up there, and move one there.


class Abilities(Protocol):
    def has(self, ability: Ability) -> bool: ...

    def offers(self, feature: Feature) -> bool: ...

    def require(self, ability: Ability, instead: str = "") -> None:
        """Raise `UnsupportedError` if it is lacking. `instead` is what else the user could do."""

    def cannot(self) -> tuple[str, ...]:
        """Each ability that is lacking, with what it needs."""

    def never(self) -> tuple[str, ...]:
        """What users ask for that no version of this plugin can do, worded as an `Ability` is."""

    def problem(self) -> str | None:
        """Why the bridge is unsure of this plugin, if it is."""

    def caveat(self, ability: Ability) -> str:
        """What to say of a result that did without this ability, less the full stop."""

    def hides_backs(self, any_note: Item) -> str | None:
        """If card backs are never shown, a sentence that says so, less the full stop."""

    def unrendered(self, any_note: Item, extras: Extra) -> str | None:
        """Says what notes may hold that their lines, read with these extras, do not show."""

    def tag_name_problem(self, name: str) -> str | None:
        """Why a missing tag could not be made with this name, if it could not."""

    def why_irreversible(self, attempt: Attempt) -> str | None:
        """Why no undo can take this step back, if none can."""


def require_bundled(abilities: Abilities, feature: Feature, lack: str, instead: str = "") -> None:
    """Raise `UnsupportedError` without this feature. `lack` is worded as an `Ability` is."""
    if not abilities.offers(feature):
        fix = (
            "Run `trio-bridge plugin on` for the bundled one (in Claude Desktop, switch it on in "
            "the extension's settings)" + (instead and f", or {instead}")
        )
        raise UnsupportedError(Failure.REFUSED, f"The classic plugin cannot {lack}. {fix}.")
