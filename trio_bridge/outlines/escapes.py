"""Corner brackets, which keep a mark from being read: `⌜>>⌝` is two plain characters.

A backslash would not do, since people's notes hold backslashes that must stay. Escapes are read
first, so they work inside code, formulas and references too.
"""

import re

LINE_BREAK = "⌜⏎⌝"
# Parts two things that would otherwise be read as one.
JOINT = "⌜⌝"
STYLES = ("bold", "italic", "underline", "highlight")

_MARKS = r"`++|[⌜⏎]|>>1\.|>>A\)|[!-/:-@\[-_{-~]*+"
ESCAPE = re.compile(rf"⌜(?:(?P<marks>{_MARKS})|(?P<end>/)?(?P<style>{'|'.join(STYLES)}))⌝")
# Everything that some reader takes for the end of a line.
NEWLINE = r"\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]"
# Neither a space, a letter nor a mark.
BLANK = "\x01"


def escaped(found: re.Match[str]) -> str:
    return LINE_BREAK if found[0].isspace() else f"⌜{found[0]}⌝"


def unescaped(text: str) -> str:
    if "⌜" not in text:
        return text
    return ESCAPE.sub(lambda found: (found["marks"] or "").replace("⏎", "\n"), text)


def blanked(text: str) -> str:
    """The text with its escapes blanked out, and all else in its place."""
    return ESCAPE.sub(lambda found: BLANK * len(found[0]), text) if "⌜" in text else text


def on_one_line(text: str) -> str:
    """Unescaped, for a plugin that stores text as it is and makes a note of each line."""
    return unescaped(text.replace(LINE_BREAK, " "))
