"""Writes for people and for pipes. Notes may hold any character, and must stay text."""

import re
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey. JSON stays the same JSON."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(text: str, *, err: bool = False) -> None:
    """Print a line. A pipe or a file gets it exactly, in UTF-8 whatever the locale."""
    stream = sys.stderr if err else sys.stdout
    if err or stream.isatty():
        text = printable(text)
    encoding = stream.encoding if stream.isatty() else "utf-8"
    stream.flush()
    stream.buffer.write(text.encode(encoding, errors="backslashreplace") + b"\n")
    stream.buffer.flush()
