"""Our Markdown as the classic plugin must be sent it, so that data stays data."""

from trio_bridge.outlines import backticks, card_syntax, escapes
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.classic.dialects import Dialect


def lines(dialect: Dialect, content: str) -> str:
    """Text that the plugin makes new notes of."""
    if "⌜" not in content and "$" not in content:
        return content
    respell = _line if dialect.has(Ability.MARKDOWN) else escapes.on_one_line
    return "\n".join(map(respell, content.split("\n")))


def inline(dialect: Dialect, text: str) -> str:
    """A changed title or a cell, of which the plugin makes no card."""
    if dialect.has(Ability.MARKDOWN):
        return backticks.protected_side(text)
    return escapes.on_one_line(text)


def _line(line: str) -> str:
    text = card_syntax.without_block_marks(line.lstrip())
    if (sent := backticks.protected(text)) == text:
        return line
    lead = line.rstrip().removesuffix(text)
    # The plugin takes off one list mark, which must not be the text's own.
    return lead + "- " * bool(not lead.strip() and card_syntax.LIST_MARK.match(sent)) + sent
