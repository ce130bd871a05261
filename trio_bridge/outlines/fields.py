"""Spells a field in a line: its HTML, and Anki's formulas, sounds and clozes. All else is text."""

import re
from itertools import accumulate

from attrs import frozen

from trio_bridge.outlines import anki_clozes, spans, spelling
from trio_bridge.outlines.colour_codes import without_colour_codes
from trio_bridge.outlines.escapes import LINE_BREAK
from trio_bridge.outlines.html_text import Line, Look, read_html

# Clozes and formulas run across tags. So a field is first made one string, in which a control
# character and a number stand for a change of look, or for a thing that is spelled already.
_LOOK, _THING, _END = "\x01", "\x02", "\x03"
_MARKER = re.compile(rf"([{_LOOK}{_THING}]\d+){_END}")
_PLAIN = Look()
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_PAIRS = {r"\(": r"\)", r"\[": r"\]", "[$]": "[/$]", "[$$]": "[/$$]", "[latex]": "[/latex]"}
# None may hold its own opener, which keeps matching linear.
_FORMULAS = "|".join(
    rf"(?<!\\){start}(?:(?!(?<!\\){start}|{end}).)++{end}"
    for start, end in ((re.escape(a), re.escape(b)) for a, b in _PAIRS.items())
)
# Hand-made decks write formulas as Markdown does. In US$5 or $6, a dollar sign is money.
_DOLLARS = rf"(?<![\w\\$])(\$\$?)(?!\s)[^$\n{_LOOK}{_THING}]++(?<![\s(/:\[\\])\1(?![\w$])"
_ANKIS = re.compile(rf"(?=[\\\[$])(?:{_FORMULAS}|{_DOLLARS}|\[sound:[^\[\]\n]++\])", re.DOTALL)
_NOT_PLAIN = re.compile(r"[\x00-\x1f]|\\[(\[]|\[(?:sound:|\$|latex)|\{\{c|\$.*\$")


@frozen
class Field:
    """Spelled, and yet to be `finished`."""

    text: str
    # If it has a list or a table, and no cloze, each of its lines after its depth.
    items: tuple[tuple[int, str], ...] = ()
    media: tuple[str, ...] = ()  # The files that it names.


def read_field(text: str, html: bool = True, clozes: bool = True) -> Field:
    if not (_NOT_PLAIN.search(text) or (html and ("<" in text or "&" in text))):
        return Field(spelling.literal(" ".join(text.split()) if html else text.strip()))
    text = _CONTROL.sub(" ", without_colour_codes(text))
    lines = read_html(text) if html else [Line(0, [(text, _PLAIN)])]
    speller = _Speller()
    flat = [
        (line.depth, found) for line in lines if line.runs and (found := speller.flattened(line))
    ]
    whole = speller.spelled("\n".join(text for _, text in flat), clozes)
    items: list[tuple[int, str]] = []
    if any(depth for depth, _ in flat) and not anki_clozes.OPENING.search(text):
        items = [(depth, item) for depth, text in flat if (item := speller.spelled(text, False))]
    return Field(whole, tuple(items), tuple(speller.media))


class _Speller:
    def __init__(self) -> None:
        self.media: dict[str, None] = {}
        self._looks = [_PLAIN]
        self._look = _PLAIN
        self._things: list[tuple[str, str]] = []  # Each as spelled, and as plain text.

    def flattened(self, line: Line) -> str:
        """Empty for a blank line."""
        parts: list[str] = []
        look_so_far, spaced, blank = _PLAIN, True, True
        for text, look in line.runs:
            if look.image:
                text, look = self._image(text, look.image), _PLAIN
            elif spaced and "code" not in look.styles:
                text = text.lstrip(" ")
            if not text:
                continue
            if look != look_so_far:
                parts.append(f"{_LOOK}{len(self._looks)}{_END}")
                self._looks.append(look_so_far := look)
            parts.append(text)
            spaced, blank = text[-1] == " ", blank and text.isspace()
        if blank:
            return ""
        return "".join(parts).rstrip() + ("" if look_so_far == _PLAIN else f"{_LOOK}0{_END}")

    def spelled(self, flat: str, clozes: bool) -> str:
        if "[" in flat or "\\" in flat or "$" in flat:
            flat = self._without_ankis(flat)
        spell = self._with_clozes if clozes and "{{c" in flat else self._styled
        line = spell(flat, False)
        # A price's dollar sign may pair with a formula's, and an underscore with a distant one.
        if any(mark in flat and line.count(mark) > 1 for mark in "$_"):
            strict = spell(flat, True)
            line = line if spans.read(line) == spans.read(strict) else strict
        if LINE_BREAK in line:  # A sound may have had a line to itself.
            line = LINE_BREAK.join(filter(None, map(str.rstrip, line.split(LINE_BREAK))))
        return line.strip()

    def _with_clozes(self, flat: str, strict: bool) -> str:
        parts = []
        for piece in anki_clozes.pieces(flat):
            inner, hint = self._styled(piece.text, strict), self._plain(piece.hint).strip()
            if piece.hidden and (core := inner.strip()):
                inner = inner.replace(core, spelling.cloze(core, hint), 1)
            elif hint:
                inner += spelling.literal(f"({hint})")
            parts.append(inner)
        return "".join(parts)

    def _thing(self, spelled: str, plain: str) -> str:
        self._things.append((spelled, plain))
        return f"{_THING}{len(self._things) - 1}{_END}"

    def _image(self, title: str, address: str) -> str:
        if address.startswith(("http://", "https://")):
            return self._thing(spelling.image(address, title), title)
        name = "embedded" if address.startswith("data:") else " ".join(address.split())
        self.media[name] = None
        words = f"[image: {name}]" if title in ("", name) else f"[image: {name}, {title}]"
        return self._thing(spelling.literal(words), words)

    def _without_ankis(self, flat: str) -> str:
        def replaced(found: re.Match[str]) -> str:
            # In code these are characters like any other.
            before = flat.rfind(_LOOK, max(0, found.start() - 1000), found.start())
            marker = _MARKER.match(flat, before) if before >= 0 else None
            if marker and "code" in self._looks[int(marker[1][1:])].styles:
                return found[0]
            if found[1] and not _is_balanced(found[0]):
                return found[0]  # As in {{c1::$5}} or 5$.
            looks = "".join(m[0] for m in _MARKER.finditer(found[0]) if m[0][0] == _LOOK)
            return self._anki_thing(self._plain(found[0])) + looks

        return _ANKIS.sub(replaced, flat)

    def _anki_thing(self, written: str) -> str:
        if written.startswith("[sound:"):
            self.media[written[7:-1]] = None
            return ""
        start = next(start for start in (*_PAIRS, "$$", "$") if written.startswith(start))
        pieces = anki_clozes.pieces(written[len(start) : -len(_PAIRS.get(start, start))])
        tex = "".join(piece.text for piece in pieces).strip()
        block = start in (r"\[", "[$$]", "$$")
        if start != "[latex]":
            spelled = spelling.formula(tex, block)
        else:  # This one is a page of LaTeX, where formulas stand between dollar signs.
            parts = re.split(r"(\$\$?)([^$]+)\1", tex)
            spelled = spelling.formula(tex) if len(parts) == 1 else spelling.literal(parts[0])
            for fence, inner, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
                spelled += spelling.formula(inner, fence == "$$") + spelling.literal(after)
        thing = self._thing(spelled, tex)
        if not any(piece.hidden for piece in pieces):
            return thing
        # A line cannot hide part of a formula.
        return f"{{{{c1::{thing}::{', '.join(p.hint for p in pieces if p.hint)}}}}}"

    def _plain(self, flat: str) -> str:
        def plain(found: re.Match[str]) -> str:
            return self._things[int(found[1][1:])][1] if found[1][0] == _THING else ""

        return _MARKER.sub(plain, flat) if flat else ""

    def _styled(self, flat: str, strict: bool) -> str:
        first, *rest = _MARKER.split(flat)
        parts = [_in_look(first, self._look, strict)]
        for marker, text in zip(rest[::2], rest[1::2], strict=True):
            if marker[0] == _LOOK:
                self._look = self._looks[int(marker[1:])]
            else:
                parts.append(spelling.set_off(parts[-1], self._things[int(marker[1:])][0], text))
            parts.append(_in_look(text, self._look, strict))
        return "".join(parts)


def _is_balanced(tex: str) -> bool:
    depths = [
        0,
        *accumulate(1 if brace == "{" else -1 for brace in re.findall(r"(?<!\\)[{}]", tex)),
    ]
    return min(depths) == depths[-1] == 0


def _in_look(text: str, look: Look, strict: bool) -> str:
    if "\n" in text:
        return LINE_BREAK.join(_in_look(line, look, strict) for line in text.split("\n"))
    if look == _PLAIN or not text.strip():
        return spelling.literal(text, strict)
    spelled = spelling.code(text) if "code" in look.styles else spelling.literal(text, strict)
    for style in sorted(look.styles - {"code"}):
        spelled = spelling.styled(spelled, style)
    return spelling.link(spelled, look.url)
