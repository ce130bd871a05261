"""The titles that a day's daily document may have.

RemNote's own call for that document would make it, so a read goes by its title.
"""

import datetime

# Spelt out, because `strftime` would follow this computer's language and not RemNote's.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_ORDINALS = {1: "st", 21: "st", 31: "st", 2: "nd", 22: "nd", 3: "rd", 23: "rd"}


def daily_titles(now: float) -> list[str]:
    """RemNote's usual one comes first. The day is that of this computer's time zone."""
    date = datetime.datetime.fromtimestamp(now).astimezone()
    month, day = _MONTHS[date.month - 1], f"{date.day}{_ORDINALS.get(date.day, 'th')}"
    return [
        f"{month} {day}, {date.year}",
        f"{day} {month} {date.year}",
        f"{date:%Y-%m-%d}",
        f"{date:%Y/%m/%d}",
    ]
