"""Writes for people and for pipes. Notes may hold any character, and must stay text."""

import os
import re
import shutil
import sys
import textwrap
from functools import partial

import click

from trio_bridge.checklist import Check

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MARKS = {"ok": "[ ok ]", "warning": "[warn]", "failed": "[FAIL]", "skipped": "[ -- ]"}


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey. JSON stays the same JSON."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(text: str, *, err: bool = False, colour: str | None = None) -> None:
    """Print a line. A pipe or a file gets it exactly, in UTF-8 whatever the locale."""
    stream = sys.stderr if err else sys.stdout
    if err or stream.isatty():
        text = printable(text)
    if colour and stream.isatty() and not os.environ.get("NO_COLOR"):
        text = click.style(text, fg=colour)
    encoding = stream.encoding if stream.isatty() else "utf-8"
    stream.flush()
    stream.buffer.write(text.encode(encoding, errors="backslashreplace") + b"\n")
    stream.buffer.flush()


def format_check(check: Check) -> str:
    label = f"{_MARKS[check.status]} {check.name:12}"
    margin = " " * len(label)
    wrap = partial(
        textwrap.fill,
        # A pipe gets whole lines, to be searched.
        width=shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )
    fix = [wrap(f"{margin}Fix: {check.fix}")] if check.fix else []
    return printable("\n".join([wrap(label + check.detail), *fix]))
