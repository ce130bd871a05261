"""Code, formulas and comments that open within one line and close in a later one.

What lies between is data, however much it looks like a list or a heading.
"""

import re
from collections.abc import Callable

from attrs import field, frozen

from trio_bridge.outlines.reading import unclear


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.DOTALL)


@frozen
class Span:
    name: str
    opener: str
    closer: str
    # An opener can be a mere word, as in "Price: $$". It counts if all from there to the end of
    # the closer's line matches `likely`. If its own line matches `certain`, it must be closed.
    likely: re.Pattern[str] = field(converter=_pattern)
    certain: re.Pattern[str] = field(converter=_pattern, default="(?!)")


# It has a sign of TeX, a closer that begins a line, or letters that make no word.
_ALGEBRA = r"(?=[^\n]*[a-zA-Z])(?:(?![^\W\d]{3})[^$])++\$\$(?!\$)"
_TEX = rf"(?!.*\n\s*\n)(?:.*(?:[\\^_=].|\n *\$)|{_ALGEBRA})"
FENCE = Span("a code block", "```", "```", r"(?:[\w+#.-]++ *+\n| *+\n(?! *- )).*\n\s*```(?![\w`])")
SPANS = (
    Span("a formula", "$$", "$$", _TEX, r"\$\$\s*"),
    Span("a formula", "\\[", "\\]", r"(?!.*\n\s*\n)(?: *\n|.*(?:[\^=]|\\[a-z]))"),
    Span("a comment", "<!--", "-->", "", r"<!--.*"),
    *(
        Span("a formula", f"\\begin{{{name}", f"\\end{{{name}", "")
        for name in ("equation", "align", "gather", "multline", "eqnarray")
    ),
)
_ANY_OPENER = re.compile(r"```|\$\$|\\\[|<!--|\\begin|%%")
_INLINE_CODE = re.compile(r"(?<!`)(`{1,2})[^`]+\1(?!`)")


def last_line_of_span(
    spans: tuple[Span, ...], text_of: Callable[[int], str], start: int, end: int
) -> int:
    """The line in which all that `start` opens has closed."""
    line, text = start, text_of(start)
    while opened := _left_open(spans, text):
        span, after = opened
        is_certain = span.certain.fullmatch(text)
        # Giving up at the next opener keeps this linear.
        stops = (span.closer,) if is_certain else (span.closer, span.opener)
        found = (n for n in range(line + 1, end) if any(stop in text_of(n) for stop in stops))
        if (last := next(found, None)) is None or span.closer not in text_of(last):
            if is_certain:
                raise unclear(
                    line + 1, f"opens {span.name} that never ends. Close it with {span.closer}."
                )
            break
        inside = "\n".join([after, *map(text_of, range(line + 1, last + 1))])
        if not (is_certain or span.likely.match(inside)):
            break
        line, text = last, "…" + text_of(last).partition(span.closer)[2]
    return line


def _left_open(spans: tuple[Span, ...], text: str) -> tuple[Span, str] | None:
    """The span that this line leaves open, and the text after its opener."""
    if not _ANY_OPENER.search(text):
        return None
    text = _INLINE_CODE.sub("code", text)
    position = 0
    while found := _ANY_OPENER.search(text, position):
        position = found.end()
        if span := next((s for s in spans if text.startswith(s.opener, found.start())), None):
            inside = found.start() + len(span.opener)
            if (closed := text.find(span.closer, inside)) < 0:
                return span, text[inside:]
            position = closed + len(span.closer)
    return None
