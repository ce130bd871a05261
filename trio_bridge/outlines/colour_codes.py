"""The codes that colour a terminal, which come along with text that a program printed."""

import re

_CODE = re.compile(r"\x1b(?:\[[0-?]*+[@-~]|\(B|\][^\x1b\n]*+\x1b\\)")


def without_colour_codes(text: str) -> str:
    return _CODE.sub("", text) if "\x1b" in text else text
