"""Reads numbers, dates and ticks as people write them.

`1,234` and `01/02/2026` mean different things in different countries. So each function gives what
a text means in every notation that it fits, and its caller chooses.
"""

import contextlib
import datetime
import re

Readings = dict[str, str]
"""For each notation, the value in the one spelling that is stored."""

POINT, COMMA = ".", ","

_NUMBERS = {
    decimal: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{gap} '\u2019])[0-9]{{3}}"
        rf"(?:(?P=gap)[0-9]{{3}})*)"
        rf"(?:[{decimal}](?P<part>[0-9]+))?(?<=[0-9])(?P<power>[eE][-+]?[0-9]{{1,3}})?"
    )
    for decimal, gap in ((POINT, COMMA), (COMMA, POINT))
}
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|[T ]00:00(?::00)?Z?$|,")
_PLAIN_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y"),
    *("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y", "%d-%b-%Y"),
)
_DATES = {
    "day first": (*_PLAIN_DATES, "%d/%m/%Y", "%d-%m-%Y"),
    "month first": (*_PLAIN_DATES, "%m/%d/%Y", "%m-%d-%Y"),
}
YES, NO = "Yes", "No"
_TICKS = dict.fromkeys(("yes", "y", "true", "1", "x", "✓", "✔", "☑"), YES)
_TICKS |= dict.fromkeys(("no", "n", "false", "0", "☐"), NO)


def number(text: str) -> Readings:
    """The notations are named by their decimal marks."""
    sign = "-" if text.startswith(("-", "\u2212")) else ""
    digits = " ".join((text[1:] if sign else text.removeprefix("+")).split())
    readings = {}
    for decimal, form in _NUMBERS.items():
        if found := form.fullmatch(digits):
            whole, part = re.sub(r"\D", "", found["whole"]) or "0", found["part"]
            readings[decimal] = sign + whole + (f".{part}" if part else "") + (found["power"] or "")
    return readings


def date(text: str) -> Readings:
    """RemNote's own date picker stores a link to the day, such as `[[January 14th, 2026]]`."""
    text = " ".join(_ORDINAL.sub(" ", text.removeprefix("[[").removesuffix("]]")).split())
    readings = {}
    for notation, forms in _DATES.items():
        for form in forms:
            with contextlib.suppress(ValueError):
                day = datetime.datetime.strptime(text, form).date()
                readings[notation] = day.isoformat()
                break
    return readings


def tick(text: str) -> Readings:
    return {"": _TICKS[text.casefold()]} if text.casefold() in _TICKS else {}
