"""The Markdown that a tool is given, made ready for either plugin."""

from trio_bridge.outlines import blocks
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.session import Session


def prepared(session: Session, content: str) -> str:
    """With one note a line. Raises `CallError` for what this plugin cannot store."""
    if remark := blocks.remark_on_breaks(content):
        session.warn(remark)
    if session.abilities.has(Ability.MARKDOWN):
        content = blocks.as_lines(content)
    session.notebook.check_text(content)
    return content
