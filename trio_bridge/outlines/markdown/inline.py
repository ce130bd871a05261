"""Spells one line of Markdown as a line of an outline, with its data held."""

import re
import textwrap
from collections.abc import Callable, Mapping, Sequence

from markdown_it.token import Token
from markdown_it.utils import EnvType

from trio_bridge.outlines import anki_clozes, spelling
from trio_bridge.outlines.escapes import ESCAPE, LINE_BREAK, NEWLINE, unescaped
from trio_bridge.outlines.fields import read_field
from trio_bridge.outlines.markdown.held import Held
from trio_bridge.outlines.markdown.inline_rules import inline_parser
from trio_bridge.outlines.markdown.links import Links
from trio_bridge.outlines.tree import OutlineLine

# A dialect's own form: its pattern, and the text that a match stands for.
Form = tuple[str, Callable[[re.Match[str]], str]]

_MARKED = re.compile(r"[`\[\\$<&%{\n]")
_TAG = re.compile(r"<(/?)(\w+)")
_SOURCE = re.compile(r"""\s(src|href|alt)=(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_STYLES = {"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "u": "underline"}
_STYLES |= {"mark": "highlight", "ins": "underline"}
_PLAYERS = ("iframe", "video", "audio")
_CODE = ("code", "kbd", "tt")
_STRUCK = ("s", "del", "strike")
# Any other tag is more likely a word, as in `List<String>`. So is one that is never closed.
_PAIRED = {*_STYLES, *_CODE, *_STRUCK, "sub", "sup", "a", "span", "font", "small", "big", "div"}
_PAIRED |= {"p", "center", "cite", "abbr", "figcaption", "ul", "ol", "li", *_PLAYERS}


def code_lines(code: str, number: int) -> list[OutlineLine]:
    """A note for each line of a block that begins at this line."""
    lines = enumerate(textwrap.dedent(code.expandtabs(4)).split("\n"), number)
    return [OutlineLine(n, spelling.code(line.rstrip())) for n, line in lines if line.strip()]


class Inline:
    """`env` holds the file's link definitions."""

    def __init__(self, held: Held, links: Links, forms: Mapping[str, Form], env: EnvType) -> None:
        self._held = held
        self._links = links
        self._forms = forms
        self._env = env
        self._parser = inline_parser(tuple((name, form[0]) for name, form in forms.items()))

    def spelled(self, text: str, number: int) -> str:
        # An escape shows a line that the bridge exported, which is spelled already.
        if not _MARKED.search(text) or ESCAPE.search(text):
            return text.replace("\n", " ")
        tokens = self._parser.inline.parse(text, self._parser, self._env, [])
        text = re.sub(r"(?<! ) *+\n\s*+", " ", self._joined(tokens, number)).strip()
        return self._with_clozes(text) if "{{c" in text else text

    def _joined(self, tokens: Sequence[Token], number: int) -> str:
        closers = _closers(tokens)
        opened: list[tuple[int, Token, list[str]]] = []
        parts: list[str] = []
        for index, token in enumerate(tokens):
            if index in closers:
                opened.append((closers[index], token, parts))
                parts = []
            elif opened and opened[-1][0] == index:
                inner = "".join(parts)
                _, opening, parts = opened.pop()
                parts.append(self._enclosed(opening, inner))
            else:
                following = tokens[index + 1 : index + 2]
                if token.type == "html_inline":
                    piece = self._lone_tag(token.content, following)
                else:
                    piece = self._piece(token, number)
                # What is hidden leaves one space, not two.
                if not piece and parts and following and following[0].content.startswith(" "):
                    parts[-1] = parts[-1].removesuffix(" ")
                parts.append(piece)
        return "".join(parts)

    def _piece(self, token: Token, number: int) -> str:
        hold, found = self._held.hold, token.meta.get("found")
        match token.type:
            case "text_special" if len(token.content) == 1 and token.content in "<>=:;#{[]*_$`^|%":
                return hold(f"⌜{token.content}⌝")
            case "code_inline":
                return hold(spelling.code(token.content))
            case "math_inline" if not re.search(r"^\s|[`⌜\n]", token.content):
                return hold(f"${token.content}$")
            case "math_inline" | "math_inline_double":
                return hold(spelling.formula(token.content, token.markup == "$$"))
            case "image":
                return hold(self._links.image(str(token.attrs["src"]), token.content))
            case "hardbreak":
                return " "
            case _ if not found:
                return re.sub(NEWLINE, "\n", token.content)
            case "formula" | "github":
                before = found.string[found.start() - 1 : found.start()]
                after = found.string[found.end() : found.end() + 1]
                return hold(spelling.set_off(before, spelling.formula(found["text"]), after))
            case "display" | "environment":
                return hold(spelling.formula(found["text"], block=True))
            case "spaced" if found["sign"]:
                return hold(self._links.image(found["address"], found["text"]))
            case "spaced":
                return hold(self._links.link(spelling.literal(found["text"]), found["address"]))
            case "fence":
                return f"\n{self._held.hold_code(code_lines(found['text'], number + 1))}\n"
            case "wikilink" if found["sign"] == "#":
                return hold(found[0])
            case "wikilink":
                return hold(self._links.wikilink(found["text"], bool(found["sign"])))
            case _:
                return self._forms[token.type][1](found)

    def _enclosed(self, opening: Token, inner: str) -> str:
        held = self._held
        tag = _tag(opening)[1]
        address = str(opening.attrs.get("href") or _attribute(opening.content, "href"))
        if opening.markup == "autolink" and not re.search(r"://|@", inner):
            return f"<{inner}>"
        if tag == "a":
            return held.hold(self._links.link(held.released(held.side(inner)), address))
        if tag in _PLAYERS and (source := _attribute(opening.content, "src")):
            return held.hold(self._links.link(held.released(held.side(inner)), source))
        if tag in _PLAYERS:
            return f"{opening.content}{inner}</{tag}>"
        if tag in _CODE:
            return held.hold(spelling.code(unescaped(held.released(inner)).replace("`", "")))
        if tag in _STRUCK:
            return f"~~{inner}~~"
        if tag in _STYLES:
            return held.hold(spelling.styled(held.released(inner), _STYLES[tag]))
        if tag in ("sub", "sup") and re.fullmatch(r"[\w+=()−-]+", inner):
            return held.hold(read_field(f"<{tag}>{inner}</{tag}>").text)
        return f" {inner} " if tag in ("li", "p", "div") else inner

    def _lone_tag(self, html: str, following: Sequence[Token]) -> str:
        after = following[0].content if following else ""
        if html.startswith("<!--") and html.strip("<!-> ."):
            return ""
        if html.startswith("<img") and (address := _attribute(html, "src")):
            return self._held.hold(self._links.image(address, _attribute(html, "alt")))
        # A question about the tag is no use of it.
        if re.fullmatch(r"<br ?/?>", html) and not (after[:1] == " " and " >> " in after):
            return self._held.hold(LINE_BREAK) if following else ""
        return html

    def _with_clozes(self, text: str) -> str:
        return "".join(
            self.cloze(piece.text, piece.hint) if piece.hidden else piece.text
            for piece in anki_clozes.pieces(text)
        )

    def cloze(self, hidden: str, hint: str = "") -> str:
        held = self._held
        inner = held.released(hidden.replace(hidden.strip(), held.side(hidden), 1))
        return held.hold(spelling.cloze(inner, unescaped(held.released(hint))))


def _tag(token: Token) -> tuple[bool, str]:
    """Whether the token closes an element, and the element's name."""
    if token.type == "html_inline" and (tag := _TAG.match(token.content)):
        return bool(tag[1]), tag[2].lower()
    return token.nesting < 0, "a" if token.nesting else ""


def _closers(tokens: Sequence[Token]) -> dict[int, int]:
    """For each token that opens a link or an element, the place of the one that closes it."""
    closers: dict[int, int] = {}
    opened: list[tuple[str, int]] = []
    for index, token in enumerate(tokens):
        closes, name = _tag(token)
        name = "link" if token.nesting else name if name in _PAIRED else ""
        if name and not closes:
            opened.append((name, index))
        elif name:
            while name == "link" and opened[-1][0] != name:
                opened.pop()
            if opened and opened[-1][0] == name:
                closers[opened.pop()[1]] = index
    return closers


def _attribute(html: str, name: str) -> str:
    values = (found for found in _SOURCE.finditer(html) if found[1] == name)
    return next((found[2] or found[3] or found[4] or "" for found in values), "")
