import re
import runpy
import socket
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.processes import run_command
from trio_bridge.cli.root import run
from trio_bridge.cli.tour.everyday import make_cards
from trio_bridge.cli.tour.narrator import Narrator
from trio_bridge.testing import KnowledgeBase

DOCS = Path(__file__).parents[2] / "docs"
TOOLS = {"status", "create_note", "update_note", "search", "read_note", "append_journal"}
TOOLS |= {"import", "cards", "undo"}


def wording(text):
    """Without what differs between runs and terminals: figures, marks and line breaks."""
    return [word for word in re.findall(r"[A-Za-z_]+", text) if word not in ("x", "s", "ms")]


async def test_it_runs_in_an_ascii_pipe_whatever_the_settings_and_matches_its_picture(tmp_path):
    settings = {
        "TRIO_BRIDGE_HOME": str(tmp_path / "home"),
        "TRIO_BRIDGE_LOG_FILE": str(tmp_path / "log"),
        "TRIO_BRIDGE_READ_ONLY": "1",
        "TRIO_BRIDGE_TOOLS": "kagi",
        "TRIO_BRIDGE_TIMEOUT": "soon",
        "TRIO_BRIDGE_LOG_LEVEL": "loud",
        "PYTHONIOENCODING": "ascii",
        "FORCE_COLOR": "",
        "TMPDIR": str(tmp_path),
    }
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = await run_command("demo", port=taken.getsockname()[1], env=settings)

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.isascii() and "\x1b" not in done.stdout
    assert set(re.findall(r"^> remnote_(\w+)", done.stdout, re.MULTILINE)) == TOOLS
    assert "x unknown: RemNote did not answer within 2 s" in done.stdout
    assert done.stdout.count("| - Icy ocean >> Europa") == 1
    assert "x unknown: The RemNote plugin disconnected" in done.stdout
    assert list(tmp_path.iterdir()) == []
    rows = ElementTree.parse(DOCS / "demo.svg").findall("{*}text")
    drawn = "\n".join("".join(row.itertext()) for row in rows)
    first_scene = done.stdout.partition("2. Everyday")[0]
    assert wording(drawn) == wording(first_scene), "Redraw it with `make pictures`."


def test_it_fails_when_the_notes_are_not_as_it_would_say(monkeypatch, capsys):
    """The plugin writes to other notes than those which the demo looks at."""

    def misled(agent, notes):
        return make_cards(agent, KnowledgeBase.sample())

    monkeypatch.setattr("trio_bridge.cli.demo.make_cards", misled)
    assert run(["demo"]) == 1
    printed = capsys.readouterr()
    assert "The demo failed: expected RemNote to hold '- Largest >> Ganymede" in printed.err
    assert "The server's log:" in printed.err
    assert "made new" not in printed.out


@pytest.fixture
def narrated(monkeypatch, capsys):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""}.items():
        monkeypatch.setenv(name, value)
    Narrator().success("[red]<b>&\x1b[2J", 0.004)
    return capsys.readouterr().out


def test_a_note_stays_text_on_the_terminal_and_in_the_picture(narrated):
    draw = runpy.run_path(str(DOCS / "pictures" / "draw_demo.py"))["draw"]
    [row] = ElementTree.fromstring(draw(narrated)).findall("{*}text")
    assert "".join(row.itertext()) == "  ✓ [red]<b>&\\u001b[2J  4 ms"


def test_it_runs_on_the_classic_plugin(capsys):
    assert run(["demo", "--plugin", "classic"]) == 0
    printed = capsys.readouterr().out
    assert "replayed: true" in printed
    assert printed.count("- Icy ocean >> Europa") == 1
