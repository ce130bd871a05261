import logging
import subprocess
import sys

import pytest

from trio_bridge import __version__
from trio_bridge.cli import pair, serving
from trio_bridge.settings import Settings


@pytest.fixture
def chosen(cli, monkeypatch):
    """The settings that the server, or `pair`, would have run with."""
    seen = []
    monkeypatch.setattr(serving, "serve_stdio", seen.append)
    monkeypatch.setattr(pair, "_pair", seen.append)

    def choose(*arguments):
        assert cli(*arguments) == (0, "", "")
        return seen.pop()

    return choose


def test_variables_fill_the_settings(chosen, monkeypatch, tmp_path):
    monkeypatch.setenv("REMNOTE_WS_PORT", " 4000 ")
    monkeypatch.setenv("TRIO_BRIDGE_TIMEOUT", "")
    monkeypatch.setenv("TRIO_BRIDGE_READ_ONLY", "True")
    monkeypatch.setenv("TRIO_BRIDGE_TOOLS", "Kagi")
    monkeypatch.setenv("TRIO_BRIDGE_ALLOW_ORIGINS", "https://A.example/, http://b.example:81")
    monkeypatch.setenv("TRIO_BRIDGE_HOME", "~/state")
    settings = chosen()
    assert settings == Settings(
        ws_port=4000,
        read_only=True,
        tools="kagi",
        allowed_origins=("https://a.example", "http://b.example:81"),
        home=tmp_path / "state",
    )
    assert settings.journal_path == tmp_path / "state/4000/journal.sqlite3"


def test_flags_beat_even_a_bad_variable_on_either_side_of_a_command(chosen, monkeypatch):
    monkeypatch.setenv("TRIO_BRIDGE_TIMEOUT", "soon")
    monkeypatch.setenv("TRIO_BRIDGE_READ_ONLY", "0")
    before = ("--ws-port", "4001", "--read-only", "--allow-origin", "https://a.example")
    settings = chosen(*before, "pair", "--timeout", "1.5", "--allow-origin", "https://b.example")
    assert (settings.ws_port, settings.timeout, settings.read_only) == (4001, 1.5, True)
    assert settings.allowed_origins == ("https://a.example", "https://b.example")


def test_a_confinement_takes_several_notes_and_no_blank_one(chosen, cli, monkeypatch):
    monkeypatch.setenv("TRIO_BRIDGE_WRITE_WITHIN", "Drugs, old > A\r\nB")
    settings = chosen("--within", "Drugs, old", "pair", "--within", "B", "--tools", "lean")
    assert (settings.within, settings.tools) == (("Drugs, old", "B"), "lean")
    assert settings.write_within == ("Drugs, old > A", "B")
    assert cli("--within", "")[0] == 2


@pytest.mark.parametrize(
    "arguments",
    [
        "--ws-port 0",
        "--ws-port 65536",
        "--ws-port abc",
        "--timeout 0",
        "--timeout nan",
        "--timeout inf",
        "--tools web",
        "--log-level loud",
        "--log-file .",
        "--allow-origin *",
        "--allow-origin https://a.example/path",
        "--wsport 1",
        "doktor",
    ],
)
def test_a_bad_flag_gets_one_line_that_names_it(chosen, cli, arguments):
    code, out, err = cli(*arguments.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert arguments.split()[0] in err


def test_a_bad_variable_is_named(chosen, cli, monkeypatch):
    monkeypatch.setenv("TRIO_BRIDGE_READ_ONLY", "ture")
    code, _, err = cli()
    assert code == 2
    assert err.startswith("Error: TRIO_BRIDGE_READ_ONLY must be 1 or 0")


@pytest.mark.parametrize(
    ("arguments", "level"),
    [
        ("", logging.INFO),
        ("pair", logging.WARNING),
        ("--log-level WARN", logging.WARNING),
        ("--verbose pair --log-level error", logging.DEBUG),
    ],
)
def test_the_log_level(chosen, arguments, level):
    chosen(*arguments.split())
    assert logging.getLogger("trio_bridge.link").getEffectiveLevel() == level


def test_the_log_file_gets_our_debug_lines_as_text_and_no_librarys(chosen, tmp_path):
    file = tmp_path / "logs/bridge.log"
    chosen("--verbose", "--log-file", str(file))
    logging.getLogger("trio_bridge.link").debug("腎 \x1b[2J")
    logging.getLogger("httpcore2").debug("a cookie")
    (line,) = file.read_text(encoding="utf-8").splitlines()
    assert line.endswith("腎 \\u001b[2J")
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("flag", "words"), [("--version", __version__), ("--help", "doctor")])
def test_version_and_help_import_nothing_heavy(flag, words):
    command = [sys.executable, "-X", "importtime", "-m", "trio_bridge", flag]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert words in done.stdout
    assert "click" in imported
    assert not imported & {"mcp", "mcp_types", "trio", "rich"}
