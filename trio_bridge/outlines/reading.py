"""What all readers share: their input, their limits and their errors.

A reader is a function from a `Source` to an `Outline`. It does no I/O on the user's files, and
raises nothing but `CallError`.
"""

from collections.abc import Callable

from attrs import frozen

from trio_bridge.calls import CallError, Failure, refuse

MAX_CHARACTERS = 2_000_000
MAX_LINES = 20_000
MAX_DECK_LINES = 200_000  # A card's further fields and the decks' headings are lines too.


@frozen
class Source:
    """What there is to read. A binary format has `data`, and any other has `text`."""

    text: str = ""
    name: str = ""  # The file's name, or its path within the folder that is being imported.
    columns: str | None = None  # As the user gave them: the front's, a comma, and the back's.
    data: bytes = b""
    # In a folder: for a link's target, the title to put in `[[...]]`, if it is one of the files.
    find_document: Callable[[str], str | None] | None = None


class EmptyError(CallError):
    """The text holds no notes, which within a folder is no mistake."""

    def __init__(self, reason: str) -> None:
        super().__init__(Failure.REFUSED, f"There is nothing to import. {reason}")


def unclear(number: int | str, problem: str) -> CallError:
    return refuse(f"Line {number} {problem}")


def too_long(limit: str) -> CallError:
    return refuse(f"The outline has more than {limit}. Import it in parts.")
