"""Reads the plugin's errors, which have words and no codes."""

import re

from trio_bridge.calls import Failure
from trio_bridge.link.outcomes import Done, NotSent, Refused
from trio_bridge.remnote.classic.replies import written
from trio_bridge.remnote.errors import (
    BlanketRefusalError,
    NoTableError,
    NoteNotFoundError,
    OutdatedError,
    RequestError,
)
from trio_bridge.remnote.journal.steps import Ending, State
from trio_bridge.results import clip

_FIXES = {
    "Write operations are disabled": "Turn on write operations in the plugin's settings",
    "Replace operation is disabled": "Turn on the replace operation in the plugin's settings",
    "Note not found": "Check the id; remnote_search finds ids",
    "Unknown action": "Update the plugin in RemNote",
}
_OUTDATED = ("Sibling note not found", "Current parent does not match")
_BLANKET = ("operations are disabled", "Unknown action")

# These are its checks, which all run before it changes anything.
_CHECKS = re.compile(
    r"^(?:Unknown action|Cannot move a note|Expected old remType|Current parent does not match"
    r"|\w+ operations? (?:are|is) disabled|(?:\w+ ){0,2}[Nn]ote not found|(?:Journal c|C)ontent is"
    r"|[\w.]+ (?:must|requires|is required)|Property \S+ is not)"
)


def ending(outcome: Done | Refused | NotSent) -> Ending:
    if isinstance(outcome, Done):
        return Ending(State.DONE, outcome.result, written(outcome.result).rem_ids)
    if isinstance(outcome, NotSent):
        return Ending(State.NOT_SENT)
    return Ending(State.REFUSED if _CHECKS.match(outcome.error) else State.FAILED, outcome.error)


def of_step(said: str) -> RequestError:
    if any(words in said for words in _BLANKET):
        return _error(BlanketRefusalError, said)
    return _error(
        OutdatedError if any(words in said for words in _OUTDATED) else RequestError, said
    )


def of_read(said: str) -> RequestError:
    if "note not found" in said.lower():
        return _error(NoteNotFoundError, said)
    if said.startswith("Table not found") or said.endswith("not a table"):
        return _error(NoTableError, said)
    return of_step(said)


def _error(cls: type[RequestError], said: str) -> RequestError:
    fix = next((f" {fix}." for words, fix in _FIXES.items() if words in said), "")
    message = f"The plugin answered: {clip(said, 1000).rstrip('.')}.{fix}"
    return cls(Failure.REFUSED, message, said=said)
