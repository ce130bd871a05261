"""markdown-it's block parser, held back where CommonMark would misread notes.

CommonMark makes one paragraph of neighbouring lines, code of a deep indent, and a list of a year.
Here each line is a paragraph, which `wrapping.py` may join to the next.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock

from trio_bridge.outlines.markdown.open_spans import Span, last_line_of_span
from trio_bridge.outlines.outline import BULLET, FIRST_YEAR
from trio_bridge.outlines.reading import unclear

# markdown-it drops what is nested past its limit, so lists and quotes stop opening well before.
# Deeper bullets are still read, as lines.
_DEEPEST = 40
_NUMBER = re.compile(r"[0-9]{1,9}(?=[.)])")
_COMPARISON = re.compile(r">[>=-]|>[0-9]")
# Not a footnote, and not a measurement such as `[Na]: 140`.
_DEFINITION = re.compile(
    r"\[(?!\^)[^\[\]]+\]:\s*<?(?:[a-z]+://|mailto:|\.{0,2}/|#|\S*\.[a-z]{2,5}(?![^\s>#?/]))"
)
_HTML = re.compile(r"<(table|[uod]l|p|h[1-6]|blockquote|pre|script|style|svg)[\s>]", re.I)
# Logseq and Jekyll have fences of their own.
_NAMED_FENCE = re.compile(
    r"#\+BEGIN_(?P<logseq>SRC|EXAMPLE|QUERY|EXPORT)\b|\{% highlight [^%]*%\}", re.IGNORECASE
)
_CODE = re.compile(r"[;{}]$|\):$|\w\(\S*\)$|^[\w.\[\]]+ [-+*/:]?= |^(?:\$|>>>|import|def) ")
_CARD = re.compile(r"\S (?:>>+|<>|::|;;)(?: |$)")

Rule = Callable[[StateBlock, int, int, bool], bool]


@cache
def block_parser(spans: tuple[Span, ...], fences: bool) -> MarkdownIt:
    """`spans` may run over lines. Without `fences`, code is left to one of them."""
    parser = MarkdownIt("js-default", {"html": True}).disable(["code", "lheading", "inline"])

    def line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        return _line(state, start, end, spans)

    def words(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """Most lines begin with a letter, and need not be offered to every rule."""
        text = _text(state, start)
        return text[:1].isalpha() and "|" not in text and _line(state, start, end, spans)

    parser.block.ruler.before("table", "indented_code", _indented_code)
    parser.block.ruler.before("table", "words", words)
    parser.block.ruler.before("table", "named_fence", _named_fence)
    rules: dict[str, Rule] = {
        "table": _table,
        "fence": _fence,
        "blockquote": _quote,
        "list": _list,
        "reference": _definition,
        "html_block": _html,
        "heading": _heading,
        "paragraph": line,
    }
    for name, rule in rules.items():
        parser.block.ruler.at(name, rule)
    return parser if fences else parser.disable(["fence", "indented_code"])


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _texts(state: StateBlock, start: int, end: int) -> Iterator[str]:
    return (_text(state, line) for line in range(start, end))


def _follows_bullet(state: StateBlock, line: int) -> bool:
    return bool(state.src[state.bMarks[line] : state.bMarks[line] + state.tShift[line]].strip())


def _run(start: int, end: int, belongs: Callable[[int], object]) -> int:
    """Where the lines that belong with `start` end."""
    return next((line for line in range(start + 1, end) if not belongs(line)), end)


def _take(state: StateBlock, kind: str, start: int, end: int, content: str) -> bool:
    token = state.push(kind, "", 0)
    token.map, token.content, state.line = [start, end], content, end
    return True


def _line(state: StateBlock, start: int, end: int, spans: tuple[Span, ...]) -> bool:
    last = last_line_of_span(spans, lambda line: _text(state, line), start, end)
    if last == start:
        return _take(state, "line", start, start + 1, _text(state, start))
    rest = state.getLines(start + 1, last + 1, 0, False)
    return _take(state, "line", start, last + 1, f"{_text(state, start)}\n{rest}")


def _list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level >= _DEEPEST or _follows_bullet(state, start):
        return False
    # markdown-it goes on to the next item by itself, so `rows.py` looks for years there.
    number = _NUMBER.match(_text(state, start))
    if number and int(number[0]) >= FIRST_YEAR:
        return False
    return rules_block.list_block(state, start, end, silent)


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    text = _text(state, start)
    if not text.startswith(">") or state.level >= _DEEPEST or _COMPARISON.match(text):
        return False
    if _follows_bullet(state, start) and text[1:].lstrip()[:1].isdigit():
        return False

    def is_quoted(line: int) -> bool:
        return state.sCount[line] >= state.blkIndent and _text(state, line).startswith(">")

    return rules_block.blockquote(state, start, _run(start, end, is_quoted), silent)


def _heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    return bool(_text(state, start).strip("# ")) and rules_block.heading(state, start, end, silent)


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    is_address = _DEFINITION.match(_text(state, start)) and not _follows_bullet(state, start)
    return bool(is_address) and rules_block.reference(state, start, start + 1, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps the rows whole: markdown-it would cut `$|x|$` apart, and drop the cells left over."""
    if "|" not in (text := _text(state, start)) or BULLET.match(text):
        return False
    if not rules_block.table(state, start, end, True):
        return False
    end = _run(start + 1, end, lambda n: "|" in _text(state, n) and not _is_item(state, n))
    return _take(state, "table", start, end, "\n".join(_texts(state, start, end)))


def _is_item(state: StateBlock, line: int) -> bool:
    return bool(BULLET.match(_text(state, line)))


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Code goes on to its closing fence, even if it is indented less than its list."""
    if not rules_block.fence(state, start, end, True):
        return False
    after = state.skipEmptyLines(start + 1)
    if _follows_bullet(state, start) and (
        after >= end or (state.sCount[after] < state.blkIndent and _is_item(state, after))
    ):
        return False  # A bullet among bullets is a note about backticks.
    indent, state.blkIndent = state.blkIndent, 0
    rules_block.fence(state, start, end, False)
    state.blkIndent = indent
    fence = state.tokens[-1]
    is_open = state.line - start - 1 == fence.content.count("\n")
    if is_open and end == len(state.bMarks) - 1 and state.parentType != "blockquote":
        raise unclear(
            start + 1, f"opens a code block that never ends. Close it with {fence.markup:.9}."
        )
    return True


def _named_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One that is never closed is a word about the mark."""
    if not (opener := _NAMED_FENCE.match(text := _text(state, start))):
        return False
    closer = f"#+end_{opener['logseq'].lower()}" if opener["logseq"] else "{% endhighlight %}"
    if start < state.env.get(closer, 0):
        return False
    last = _run(start, end, lambda line: _text(state, line).rstrip().lower() != closer)
    if last == end:
        state.env[closer] = end  # No line is searched twice.
        return False
    _take(state, "fence", start, last + 1, state.getLines(start + 1, last, 0, False))
    state.tokens[-1].info = "math" if text.lower().split() == ["#+begin_export", "latex"] else ""
    return True


def _html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """An element of several lines or notes. A tag that is never closed is a word about HTML."""
    if not (tag := _HTML.match(_text(state, start))):
        return False
    closer = f"</{tag[1].lower()}>"
    if start < state.env.get(closer, 0):
        return False
    depth = 0
    for line in range(start, end):
        text = _text(state, line).lower()
        depth += len(re.findall(rf"<{closer[2:-1]}[\s>]", text)) - text.count(closer)
        if depth <= 0 and text.rstrip().endswith(">"):
            return _take(state, "html", start, line + 1, state.getLines(start, line + 1, 0, False))
        if depth <= 0 or (line > start and _is_item(state, line)):
            break
    state.env[closer] = line  # No line is searched twice.
    return False


def _indented_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A deep indent after an empty line is code only if it looks like code, and not like notes."""
    margin = state.blkIndent + 4
    if state.sCount[start] < margin or not start or not state.isEmpty(start - 1):
        return False
    if start < state.env.get("notes_until", 0) or _text(state, start).startswith(
        ("``", "~~", "$$")
    ):
        return False
    end = _run(start, end, lambda line: state.isEmpty(line) or state.sCount[line] >= margin)
    texts = [text.rstrip() for text in _texts(state, start, end) if text]
    code = sum(bool(_CODE.search(text)) for text in texts)
    if 3 * code < len(texts) or any(BULLET.match(text) or _CARD.search(text) for text in texts):
        state.env["notes_until"] = end
        return False
    return _take(state, "code", start, end, state.getLines(start, end, margin, False))
