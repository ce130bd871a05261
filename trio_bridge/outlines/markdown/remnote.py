"""The `remnote` format: RemNote's own Markdown export, of any version.

Each bullet is one note, with all its lines. Portals and RemNote's own rows, such as Status, are
left out.
"""

import re
from itertools import pairwise

from trio_bridge.outlines import spelling
from trio_bridge.outlines.markdown import marks
from trio_bridge.outlines.markdown.document import Document
from trio_bridge.outlines.markdown.open_spans import SPANS, Span
from trio_bridge.outlines.markdown.rows import Kind, Row
from trio_bridge.outlines.reading import Source
from trio_bridge.outlines.tree import Outline

# It opens after any text, and any text may follow its end.
_FENCE = Span("a code block", "```", "```", r" *+\n(?! *- )", r".*```[\w+#.-]+\s*")
_MARKS = {"―": ">>", "→": ">>", "←": "<<", "↔": "<>", "↓": ">>>", "↑": "<<<", "↕": "<><"}
_MARKS |= {";;<": ";;"}  # A line has no mark for a descriptor that goes both ways.
_LISTS = re.compile(r"([↓↑↕])(?: \1)?$|(>>>|<<<|<><|>>1\.|>>A\))$")
# The versions' forms, from the one least likely to be text.
_FORMS = (
    re.compile(r"―"),
    re.compile(r"(?<=\S)[→←↔]|[→←↔](?=\S)"),
    re.compile(r";;<|;;|>>|::|(?<= )(?:<<|<>|:>|:<)(?= )"),
)
# A file with this many cards in one form is of that version.
_ENOUGH_CARDS = 3
_BOLD = re.compile(r"\*\*([^*]++)\*\*")
_ITALIC = re.compile(r"(?<!\w)__(?=[^_\s]|\s+[^_\s])([^_]++)__(?!_)")
_HIGHLIGHT = re.compile(r"\^\^((?:[^^]|\^(?!\^))++)\^\^")


def read(source: Source) -> Outline:
    return _Export(source).read()


class _Export(Document):
    spans = (_FENCE, *SPANS)
    has_fences = False

    def joined(self, rows: list[Row]) -> list[Row]:
        """Each note is a bullet, and whatever follows before the next is part of it."""
        notes: list[tuple[Row, list[str]]] = []
        for row in rows:
            above = notes[-1][0] if notes else None
            if above and above.bullet and above.kind is Kind.TEXT and _goes_on(row):
                notes[-1][1].append(row.text)
                above.last = row.last
            else:
                if above and not (row.bullet or row.heading) and (above.bullet or above.is_leaf):
                    row.is_leaf, row.indent = True, above.indent + (not above.is_leaf)
                notes.append((row, [row.text]))
        for row, parts in notes:
            row.text = "\n".join(parts)
        return self._without_copies([row for row, _ in notes])

    def _without_copies(self, rows: list[Row]) -> list[Row]:
        """Leaves out portals and RemNote's own rows, with all that is under them."""
        kept: list[Row] = []
        left_out: Row | None = None
        for row in rows:
            if left_out and row.indent > left_out.indent:
                continue
            left_out = row if marks.NO_NOTE.match(row.text) else None
            if not left_out:
                kept.append(row)
        if len(kept) < len(rows):
            self.remarks.append(
                "Portals, which only copy other notes, and RemNote's own rows, such as Status and "
                "Aliases, were left out."
            )
        return kept

    def with_cards(self, rows: list[Row]) -> list[Row]:
        notes = [row for row in rows if row.kind is Kind.TEXT]
        counts = (sum(bool(form.search(row.text)) for row in notes) for form in _FORMS)
        version = next((i for i, count in enumerate(counts) if count >= _ENOUGH_CARDS), len(_FORMS))
        parents = {row for row, below in pairwise(rows) if below.indent > row.indent}
        for row in notes:
            row.text = self._card(row.text, version, row in parents)
        return rows

    def _card(self, text: str, version: int, has_children: bool) -> str:
        # With no children to answer it, an arrow says that something falls or rises.
        if (found := _LISTS.search(text)) and found.start() and (has_children or found[2]):
            mark = found[2] or _MARKS[found[1]]
            return self.held.card(self._styled(text[: found.start()].rstrip("―→ ")), mark)
        for index, form in enumerate(_FORMS):
            if not ((found := form.search(text)) and found.start()):
                continue
            front, back = text[: found.start()], text[found.end() :]
            # Another version's mark is text, as in a grammar, unless it stands out as a mark.
            if index <= version or front.endswith("?") or (front[-1] == back[:1] == " "):
                mark = _MARKS.get(found[0], found[0])
                return self.held.card(self._styled(front), mark, self._styled(back))
        return self.held.side(self._styled(text))

    def _styled(self, text: str) -> str:
        """RemNote leaves spaces inside the marks, where Markdown would not read them."""
        for form, style in ((_BOLD, "bold"), (_ITALIC, "italic"), (_HIGHLIGHT, "highlight")):
            parts = form.split(text)
            parts[1::2] = [spelling.styled(inner, style) for inner in parts[1::2]]
            text = "".join(parts)
        return re.sub("  +", " ", text)


def _goes_on(row: Row) -> bool:
    return row.kind is Kind.TEXT and not (
        row.bullet or row.heading or marks.NO_NOTE.match(row.text)
    )
