"""Checks the aliases that a call is to write, before it writes anything."""

from collections.abc import Sequence

from trio_bridge.calls import refuse
from trio_bridge.remnote.titles import alias_text

MAX_ALIASES = 50
MAX_ALIAS_LENGTH = 500


def clean(aliases: Sequence[str]) -> tuple[str, ...]:
    cleaned = tuple(dict.fromkeys(map(alias_text, aliases)))
    if not all(0 < len(alias) <= MAX_ALIAS_LENGTH for alias in cleaned):
        raise refuse(f"An alias has 1 to {MAX_ALIAS_LENGTH} characters, and is not blank.")
    return cleaned


def check_no_overlap(add: Sequence[str], remove: Sequence[str]) -> None:
    if both := sorted(set(clean(add)) & set(clean(remove))):
        raise refuse(f"The alias {both[0]!r} is both added and removed. Leave it in one list.")
