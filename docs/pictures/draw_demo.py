"""Runs `trio-bridge demo` and draws its first scene as docs/demo.svg."""

import os
import subprocess
import sys
from html import escape
from itertools import groupby, takewhile
from pathlib import Path

from rich.console import Console
from rich.style import Style
from rich.text import Text

COLUMNS, CELL, ROW, MARGIN = 100, 7.8, 17, 16
# By ANSI number: red, green, yellow, magenta and cyan.
COLOURS = {1: "#ff7b72", 2: "#7ee787", 3: "#f2cc60", 5: "#d2a8ff", 6: "#79c0ff"}
FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def run_demo() -> str:
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(COLUMNS), "NO_COLOR": ""}
    environment = os.environ | terminal | {"PYTHONIOENCODING": "utf-8"}
    command = [sys.executable, "-m", "trio_bridge", "demo"]
    return subprocess.check_output(command, env=environment, encoding="utf-8")


def first_scene(printed: str) -> str:
    return "\n".join(takewhile(lambda line: "2. Everyday" not in line, printed.splitlines()))


def draw(printed: str) -> str:
    lines = Text.from_ansi(printed.rstrip()).split("\n", allow_blank=True)
    rows, y = [], MARGIN - 4
    for line in lines:
        y += ROW if line.plain else ROW // 2
        if line.plain:
            rows.append(f'<text x="{MARGIN}" y="{y}" xml:space="preserve">{spans(line)}</text>')
    width, height = round(COLUMNS * CELL) + 2 * MARGIN, y + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" font-family="{FONTS}" font-size="13" fill="#e6edf3">',
            "<title>A run of trio-bridge demo: a lecture is imported, synced and undone</title>",
            f'<rect width="{width}" height="{height}" rx="8" fill="#0d1117"/>',
            *rows,
            "</svg>\n",
        ]
    )


def spans(line: Text) -> str:
    runs = groupby(line.render(Console()), key=lambda segment: attributes(segment.style or Style()))
    return "".join(
        f"<tspan{style}>{escape(''.join(segment.text for segment in run), quote=False)}</tspan>"
        for style, run in runs
    )


def attributes(style: Style) -> str:
    colour = "#8b949e" if style.dim else COLOURS.get(style.color and style.color.number)
    return (f' fill="{colour}"' if colour else "") + (' font-weight="bold"' if style.bold else "")


if __name__ == "__main__":
    picture = draw(first_scene(run_demo()))
    Path(__file__).parents[1].joinpath("demo.svg").write_text(picture, encoding="utf-8")
