"""Anki's `{{c1::text::hint}}` clozes, in RemNote's terms."""

import re

from attrs import define

OPENING = re.compile(r"\{\{c\d+(?:,\d+)*+::")
_MARK = re.compile(rf"({OPENING.pattern}|::|\}}{{2,}})")


@define
class Piece:
    text: str
    hidden: bool = False
    hint: str = ""


def pieces(text: str) -> list[Piece]:
    """The text, cut where a cloze begins or ends. One that is never closed stays text.

    RemNote's clozes do not nest, so the parts of an outer one are hidden one by one.
    """
    if not OPENING.search(text):
        return [Piece(text)]
    tokens = _paired(_MARK.split(text))
    found = [Piece("")]
    firsts: list[Piece] = []  # The first part of each open cloze, which takes its hint.
    hinting = False
    for mark, token in tokens:
        if mark == "open":
            found.append(Piece("", hidden=True))
            firsts.append(found[-1])
            hinting = False
        elif mark == "close":
            firsts.pop()
            found.append(Piece("", hidden=bool(firsts)))
            hinting = False
        elif hinting:
            firsts[-1].hint += token
        elif firsts and token == "::":
            hinting = True
        else:
            found[-1].text += token
    return [piece for piece in found if piece.text or piece.hint]


def _paired(tokens: list[str]) -> list[tuple[str, str]]:
    """Each token, after "open" or "close" if it is one of a cloze's two ends."""
    paired: list[tuple[str, str]] = []
    opened: list[int] = []
    braces = 0  # Those of the text's own, as in {{c1::x^{2}}}.
    for index, token in enumerate(tokens):
        if index % 2 == 0:
            braces = max(0, braces + token.count("{") - token.count("}"))
        elif token[0] == "{":
            opened.append(len(paired))
            braces = 0
        elif token[0] == "}":
            own = braces if braces >= len(token) else min(braces, len(token) - 2)
            paired.append(("", token[:own]))
            braces -= own
            closed = min(len(opened), (len(token) - own) // 2)
            for _ in range(closed):
                paired[opened.pop()] = ("open", "")
                paired.append(("close", ""))
            token = token[own + 2 * closed :]
        paired.append(("", token))
    return paired
