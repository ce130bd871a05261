"""Reads HTML into lines of styled text."""

# ruff: noqa: SIM905  # As lists, the words below would take a line each.

import re
from collections import defaultdict
from html import unescape
from html.parser import HTMLParser
from typing import NamedTuple

from attrs import Factory, define

_BLOCKS = frozenset(
    "address article aside blockquote br caption center dd details div dl dt figcaption figure "
    "footer h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table tr ul".split()
)
_STYLES = {"b": "bold", "strong": "bold", "th": "bold", "i": "italic", "em": "italic"}
_STYLES |= {"u": "underline", "ins": "underline", "mark": "highlight"}
_STYLES |= dict.fromkeys(("code", "kbd", "samp", "tt", "pre"), "code")
_EMPTY = frozenset("br col embed hr img input link meta source wbr".split())
_OTHERS = frozenset(
    "a abbr acronym audio bdi big body button cite colgroup del dfn font head html label nobr q rb "
    "rp rt ruby s script small span strike style sub sup svg tbody td tfoot thead time var "
    "video canvas iframe object path picture".split()
)
_NAMES = "|".join(sorted(_BLOCKS | _EMPTY | _OTHERS | set(_STYLES))) + r"|anki-mathjax|\w:\w+"
# Any other `<` is text, as in List<String> and a<b and c>d.
_TAG = rf"/?(?:{_NAMES})(?:\s*+/?|\s[^<>=]*+=[^<>]*+|(?<=\w\w\w)\s[^<>]*+)>"
_STRAY = re.compile(rf"<(?!{_TAG})", re.IGNORECASE)
_COMMENT = re.compile(r"<!--(?:(?!<!--|-->).)*+-->", re.DOTALL)
_IN_USE = re.compile(
    r"[^\s\"'`(]<br ?/?>|[.:;!] <br ?/?>|<br ?/?>[^\s\"'`).,?]|<img\s[^<>=]*+=", re.IGNORECASE
)
_OPENED = re.compile(rf"<({_NAMES})(?:\s[^<>]*+)?>(?:\s*+<(?!/)|[^\s<])|^<({_NAMES})>\s")
# Nobody formats a card with these, so they are there as code.
_OF_A_PAGE = re.compile(r"<(?:script|html|head|body|input|button|label|link|meta)\b")
_ENTITY = re.compile(r"&#?\w+;")
_CSS = {
    "bold": re.compile(r"font-weight:\s*(?:bold|[6-9]00)"),
    "italic": re.compile(r"font-style:\s*italic"),
    "underline": re.compile(r"text-decoration[\w-]*:[^;]{0,30}underline"),
    "unseen": re.compile(r"display:\s*none"),
}
_SCRIPTS = {
    "sup": dict(zip("0123456789+-−=()ni ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱ ", strict=True)),
    "sub": dict(zip("0123456789+-−=() ", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ ", strict=True)),
}
_AROUND = {"rt": ("(", ")"), "q": ("“", "”")} | dict.fromkeys(("s", "del", "strike"), ("~~", "~~"))


class Look(NamedTuple):
    styles: frozenset[str] = frozenset()  # Among them may be "code".
    url: str = ""
    image: str = ""  # The address of the image that the text is the title of.


@define
class Line:
    depth: int  # How many lists or tables it is in.
    runs: list[tuple[str, Look]] = Factory(list)


def looks_like_html(text: str) -> bool:
    """Whether it uses HTML, and does not merely speak of it, as in `What does <br> do?`."""
    if "<" in text:
        lower = text.lower()
        if _OF_A_PAGE.search(lower):
            return False
        opened = {inner or first for inner, first in _OPENED.findall(lower)}
        if _IN_USE.search(text) or opened & set(re.findall(r"</([\w:-]+)>", lower)):
            return True
    if "&" not in text or not re.search(r"\w", _ENTITY.sub("", text)):
        return False
    return any(unescape(entity) != entity for entity in _ENTITY.findall(text))


def read_html(html: str) -> list[Line]:
    """A line for each break, paragraph, item and table row. Some may be blank."""
    if "<" not in html:
        return [Line(0, [(_spaced(_unescaped(html)), Look())])]
    reader = _Reader()
    reader.feed(_STRAY.sub("&lt;", _COMMENT.sub("", _without_long_numbers(html))))
    reader.close()
    return reader.lines


def _without_long_numbers(html: str) -> str:
    """Python refuses to convert thousands of digits."""
    return re.sub(r"&(?=#\d{10})", "&amp;", html) if "&#" in html else html


def _unescaped(html: str) -> str:
    return unescape(_without_long_numbers(html))


def _spaced(text: str) -> str:
    # Any space but the plain one is unprintable, and this tells much sooner than a pattern.
    return text if text.isprintable() and "  " not in text else re.sub(r"\s+", " ", text)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines = [Line(0)]
        self._open = [("", Look())]
        self._counts: dict[str, int] = defaultdict(int)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        look = self._open[-1][1]
        if tag in ("li", "tr", "td", "th") and self._open[-1][0] == tag:
            self.handle_endtag(tag)
        if tag not in _EMPTY:
            self._open.append((tag, _restyled(look, tag, values)))
            self._counts[tag] += 1
        if tag in _BLOCKS:
            self._break(tag)
        elif tag in ("td", "th") and any(text.strip() for text, _ in self.lines[-1].runs[-3:]):
            self.lines[-1].runs.append((" | ", look))
        elif tag == "img" and values.get("src") and "unseen" not in look.styles:
            self.lines[-1].runs.append((values.get("alt", ""), Look(image=values["src"])))
        elif tag in ("audio", "video", "source") and values.get("src"):
            self.handle_data(f"[sound:{values['src']}]")
        elif tag == "anki-mathjax":
            self.handle_data("\\(")
        elif tag in _AROUND:
            self.handle_data(_AROUND[tag][0])

    def handle_endtag(self, tag: str) -> None:
        if not self._counts[tag]:
            return
        if tag == "anki-mathjax":
            self.handle_data("\\)")
        elif tag in _AROUND:
            self.handle_data(_AROUND[tag][1])
        while True:
            closed, _ = self._open.pop()
            self._counts[closed] -= 1
            if closed == tag:
                break
        if tag in _BLOCKS:
            self._break(tag)

    def handle_data(self, data: str) -> None:
        look = self._open[-1][1]
        if "unseen" in look.styles:
            return
        if self._counts["pre"]:
            first, *rest = data.replace("\xa0", " ").split("\n")
            self.lines[-1].runs.append((first, look))
            self.lines += [Line(self.lines[-1].depth, [(text, look)]) for text in rest]
        elif script := "sup" if self._counts["sup"] else "sub" if self._counts["sub"] else "":
            self.lines[-1].runs.append((_scripted(_spaced(data), script), look))
        else:
            self.lines[-1].runs.append((_spaced(data), look))

    def _break(self, tag: str) -> None:
        counts = self._counts
        if (counts["td"] or counts["th"]) and tag != "tr":
            self.handle_data(" ")  # A table's row stays one line.
        else:
            self.lines.append(Line(counts["ul"] + counts["ol"] + counts["table"]))


def _restyled(look: Look, tag: str, values: dict[str, str]) -> Look:
    added = [_STYLES[tag]] if tag in _STYLES else []
    if tag in ("script", "style", "rp"):
        added.append("unseen")
    if css := values.get("style"):
        added += [style for style, pattern in _CSS.items() if pattern.search(css.lower())]
    url = values.get("href", "") if tag == "a" else ""
    if not url.startswith(("http://", "https://", "mailto:")):
        url = look.url
    return Look(look.styles.union(added), url) if added or url else look


def _scripted(text: str, script: str) -> str:
    """A line has no superscript, and 10³ must not become 103."""
    letters = _SCRIPTS[script]
    if all(character in letters for character in text):
        return "".join(map(letters.__getitem__, text))
    if text in ("st", "nd", "rd", "th", "®", "™", "er", "e"):
        return text
    return ("^" if script == "sup" else "_") + (text if text.isalnum() else f"({text})")
