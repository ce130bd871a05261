"""markdown-it's inline parser, with rules for what CommonMark lacks.

Emphasis is left as it is written, since a line of an outline spells it in the same way.
"""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.dollarmath.index import math_inline_dollar

from trio_bridge.outlines import spans

_dollars = math_inline_dollar(allow_space=True, allow_digits=True, allow_double=True)
_WORDS = re.compile(r"[^`!\[\]#\\$<&%{]+")
_TEX = re.compile(r"\\[A-Za-z]|[\^_=]")
# Whoever escapes their Markdown doubles such a backslash.
_BEFORE_LETTER = re.compile(r"(?<!\\)(?:\\\\)*+\\[A-Za-z]")
_LONGEST_WORD = 80
# No form may hold its own opener, which keeps matching linear on any text.
FORMS = {
    "fence": r"```[\w+#.-]*+ *+\n(?P<text>.*?)```",
    "wikilink": r"(?P<sign>[!#]?)\[\[(?P<text>[^\[\]\n]+)\]\](?!\([^\s()]+\))",
    # CommonMark allows no space in an address, but editors write them, and so do templates.
    "spaced": r"(?P<sign>!?)\[(?P<text>[^\[\]\n]*+)\]\((?P<address>(?:local://|\{[{%])[^()\n]*+"
    r"|(?=[^()\s<\"]++ )(?:[^()\n\"]|\([^()\n]*+\))+?\.(?i:md|pdf|png|jpe?g|gif|svg|webp))\)",
    "github": r"\$`(?P<text>[^`\n]++)`\$",
    "formula": r"\\\((?P<text>(?:[^\\]|\\[^()])++)\\\)",
    "display": r"\\\[(?=\s|[^\[\]]*?(?:[\^=]|\\[a-z]))(?P<text>(?:[^\\]|\\[^\[\]])++)\\\]",
    "environment": r"(?P<text>\\begin\{(?P<name>(?:equation|align|gather|multline|eqnarray)\*?)\}"
    r"(?:(?!\\begin\{(?P=name)\}).)*?\\end\{(?P=name)\})",
}
Forms = tuple[tuple[str, str], ...]


@cache
def inline_parser(more: Forms) -> MarkdownIt:
    """A match of each form, and of the dialect's `more`, becomes a token of that name."""
    forms = [(name, re.compile(form, re.DOTALL)) for name, form in (*more, *FORMS.items())]

    def form(state: StateInline, silent: bool) -> bool:
        if state.src[state.pos] not in "`![#\\%{$":
            return False
        for name, pattern in forms:
            if found := pattern.match(state.src, state.pos, state.posMax):
                if not silent:
                    state.push(name, "", 0).meta["found"] = found
                state.pos = found.end()
                return True
        return False

    parser = _Parser("js-default", {"html": True, "maxNesting": 20})
    parser.disable(["emphasis", "strikethrough", "newline", "balance_pairs"])
    parser.inline.ruler.at("text", _words)
    parser.inline.ruler.before("escape", "form", form)
    parser.inline.ruler.before("escape", "backslash", _backslash)
    parser.inline.ruler.before("escape", "dollars", _formula)
    return parser


class _Parser(MarkdownIt):
    """Keeps each address as it is written: nothing here renders HTML."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _words(state: StateInline, silent: bool) -> bool:
    """markdown-it's own rule also stops at the signs of rules that are off, at twice the cost."""
    if not (found := _WORDS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.append_pending(found[0])
    state.pos = found.end()
    return True


def _backslash(state: StateInline, silent: bool) -> bool:
    """In a pattern or a path, such as `\\d+\\.`, a backslash escapes nothing."""
    source, at = state.src, state.pos
    if source[at] != "\\" or source[at + 1 : at + 2] in "([$" or at + 2 > state.posMax:
        return False
    word = f"{source[max(at - _LONGEST_WORD, 0) : at]}.".split()[-1][:-1]
    word += source[at : at + _LONGEST_WORD].split()[0]
    if "$" in word or "\\(" in word or not _BEFORE_LETTER.search(word):
        return False
    if not silent:
        state.append_pending(source[at : at + 2])
    state.pos += 2
    return True


def _formula(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not _dollars(state, True):
        return False
    end, state.pos = state.pos, start
    return end <= state.posMax and _is_formula(state.src, start, end) and _dollars(state, silent)


def _is_formula(text: str, start: int, end: int) -> bool:
    """Dollar signs are also money and the shell's. An outline's rule tells which."""
    inside = text[start + 1 : end - 1]
    if inside.startswith("$"):
        return bool(inside.strip("$ \n"))
    if inside[0] == inside[-1] == " ":
        return bool(_TEX.search(inside)) and " >> " not in inside and "`" not in inside
    around = re.sub(r"\A[$`\\]", " ", text[start - 1 : start] or " ") + text[start : end + 1]
    return spans.masked(around)[1] != "$"
