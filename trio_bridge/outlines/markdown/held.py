"""Pieces of a line that are spelled already, kept out of the way of the rules that follow.

A rule sees a stand-in where there is code, a formula or a link, and so can find no mark in them.
"""

import re

from trio_bridge.outlines import spans, spelling
from trio_bridge.outlines.tree import OutlineLine

# No source holds a NUL.
_STAND_IN = re.compile(r"\0([0-9]+)\0")
_SPACED = re.compile(rf" ?{_STAND_IN.pattern}")
_CARD_MARK = re.compile(rf"(?<!\S)(?:{spans.CARD_MARKS})(?!\S)")


class Held:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._code: dict[int, list[OutlineLine]] = {}

    def hold(self, spelled: str) -> str:
        if not spelled:
            return ""
        self._pieces.append(self.released(spelled))
        return f"\0{len(self._pieces) - 1}\0"

    def hold_code(self, lines: list[OutlineLine]) -> str:
        """A block of code amid text. It is released as one line, unless it is taken out first."""
        if lines:
            self._code[len(self._pieces)] = lines
        return self.hold(" ".join(line.text for line in lines))

    def without_code(self, text: str) -> tuple[str, list[OutlineLine]]:
        """The text less its blocks of code, and their lines."""
        lines: list[OutlineLine] = []

        def take(found: re.Match[str]) -> str:
            lines.extend(code := self._code.get(int(found[1]), ()))
            return "" if code else found[0]

        return (_SPACED.sub(take, text) if self._code else text).strip(), lines

    def released(self, text: str) -> str:
        return _STAND_IN.sub(lambda found: self._pieces[int(found[1])], text)

    def side(self, text: str) -> str:
        """Text in which no card mark is to be read."""
        return _CARD_MARK.sub(lambda found: self.hold(spelling.literal(found[0])), text.strip())

    def card(self, front: str, mark: str, back: str = "") -> str:
        return f"{self.side(front)} {mark} {self.side(back)}".rstrip()
