"""Prints the demo: in colour on a terminal, and in ASCII wherever UTF-8 is not understood."""

import json
from collections.abc import Mapping

from rich.console import Console
from rich.text import Text

from trio_bridge.cli.import_result import colour_of
from trio_bridge.cli.terminal import printable

_WIDEST = 100
_ASCII = str.maketrans({"→": ">", "✓": "+", "✗": "x", "⇄": "<->", "│": "|"})


class Narrator:
    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._scenes = 0

    def opening(self, port: int) -> None:
        self._print("", self._text("trio-bridge demo", "bold"))
        parts = f"MCP client ⇄ the real server ⇄ a simulated RemNote plugin (port {port})"
        self._print("", self._text(parts, "dim"))

    def heading(self, title: str, story: str) -> None:
        self._console.print()
        self._print("", self._text(title, "bold magenta") + self._text(f"  {story}"))

    def scene(self, title: str, story: str) -> None:
        self._scenes += 1
        self.heading(f"{self._scenes}. {title}", story)

    def remark(self, story: str) -> None:
        self._console.print()
        self._print("", self._text(story))

    def call(self, tool: str, arguments: Mapping[str, object], aside: str = "") -> None:
        given = "".join(f" {name}={json.dumps(value)}" for name, value in arguments.items())
        line = self._text(tool, "cyan") + self._text(given) + self._text(f"  {aside}", "dim")
        self._print("→ ", line, "cyan")

    def success(self, summary: str, seconds: float) -> None:
        self._print("  ✓ ", self._text(summary, "green") + self._time(seconds), "green")

    def failure(self, message: str, seconds: float | None = None) -> None:
        self._print("  ✗ ", self._text(message, "yellow") + self._time(seconds), "yellow")

    def quote(self, outline: str) -> None:
        for line in outline.splitlines():
            self._print("    │ ", self._text(line), "dim")

    def diff(self, rows: str) -> None:
        for row in rows.splitlines():
            self._print("    │ ", self._text(row, colour_of(row) or ""), "dim")

    def _time(self, seconds: float | None) -> Text:
        if seconds is None:
            return Text()
        shown = f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"
        return self._text(f"  {shown}", "dim")

    def _text(self, text: str, style: str = "") -> Text:
        """`Text` is never read as markup, so a note's brackets stay brackets."""
        text = printable(text)
        if self._console.options.ascii_only:
            text = text.translate(_ASCII).encode("ascii", "backslashreplace").decode()
        return Text.assemble((text, style))

    def _print(self, mark: str, text: Text, mark_style: str = "") -> None:
        """Long lines wrap under their first word, clear of the mark."""
        width = min(self._console.width, _WIDEST) if self._console.is_terminal else _WIDEST
        margin = self._text(mark, mark_style)
        for line in text.wrap(self._console, max(width - len(mark), 20)):
            line.rstrip()
            self._console.print(margin + line, soft_wrap=True)
            margin = Text(" " * len(mark))
