"""Quotes a caller's own words back in an error."""

import difflib
from collections.abc import Iterable

QUOTED_CHARACTERS = 60


def abridge(text: str) -> str:
    """Enough of the text for its author to recognise it."""
    return text if len(text) <= QUOTED_CHARACTERS else text[:QUOTED_CHARACTERS] + "…"


def did_you_mean(wrong: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest name, with a space before it, or nothing."""
    folded = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(wrong[:QUOTED_CHARACTERS].lower(), folded, n=1)
    return f" Did you mean `{folded[nearest[0]]}`?" if nearest else ""
