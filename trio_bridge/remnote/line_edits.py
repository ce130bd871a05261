"""The line that an `Edit` asks for, and whether a note reads as the edit expects."""

from collections.abc import Iterable

from trio_bridge.calls import Failure, refuse
from trio_bridge.outlines import card_syntax
from trio_bridge.outlines.card_syntax import HEADING_MARK, split_card
from trio_bridge.remnote.changes import Edit
from trio_bridge.remnote.errors import OutdatedError
from trio_bridge.remnote.note_lines import one_line
from trio_bridge.results import clip

# A card with one of these is answered by its children, and needs no back.
_ANSWERED_BELOW = (">>>", "<<<", "<><", ">>1.", ">>A)")
_MAX_LINE_BYTES = 700


def split_heading(line: str) -> tuple[str, str]:
    found = HEADING_MARK.match(line)
    return (found[0], line[found.end() :]) if found else ("", line)


def line_after(edit: Edit, old: str) -> str:
    """A `front` may bring a heading mark, or a card mark and a back. What it leaves out stays."""
    if edit.line is not None:
        return edit.line.strip()
    heading, rest = split_heading(old)
    card = split_card(rest)
    front, mark, back = card.front, card.mark, card.back
    if edit.front is not None:
        new_heading, rest = split_heading(_as_copied(edit.front, edit.rem_id))
        heading, given = new_heading or heading, split_card(rest)
        front = given.front
        if given.mark and edit.back is not None:
            raise refuse("Its front holds a card mark, and a back is given too. Leave one out.")
        if given.mark:
            mark, back = given.mark, given.back
    if edit.back is not None:
        back = edit.back.strip()
        mark = (mark or ">>") if back or mark in _ANSWERED_BELOW else ""
    line = " ".join(filter(None, [front, mark, back]))
    if split_card(line).front != front:
        raise refuse(
            "A $ or a backtick on each side would join front and back into one formula or piece of "
            "code. Put such a sign in corner brackets, as in ⌜$⌝."
        )
    return heading + line


def check_expected(edit: Edit, lines: Iterable[str]) -> None:
    """`lines` are the ways in which reads show the note, the fullest first."""
    if edit.expect is None:
        return
    lines = [one_line(line) for line in lines]
    expected = {card_syntax.tidy(e) for e in (edit.expect, _as_copied(edit.expect, edit.rem_id))}
    shown = (each for line in lines for each in (line, split_heading(line)[1]))
    if expected.isdisjoint(map(card_syntax.tidy, shown)):
        now = clip(lines[0], _MAX_LINE_BYTES)
        raise OutdatedError(Failure.REFUSED, f"It does not read as expected. It is now: {now}")


def _as_copied(text: str, rem_id: str) -> str:
    """Less the bullet and the id that an outline puts around a line."""
    return text.strip().removeprefix("- ").removesuffix(f"[{rem_id}]").strip()
