"""Commands take names as the tools do, and heed the flags that come before them."""

import io

import pytest
import trio

from trio_bridge.json_size import MAX_JSON_PARTS
from trio_bridge.server.tools.common import MAX_NAME_LENGTH


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("caf\udce9", "is not valid Unicode"), ("x" * (MAX_NAME_LENGTH + 1), "2000 characters")],
    ids=["not UTF-8", "too long"],
)
def test_a_bad_name_is_refused_without_waiting_for_a_plugin(cli, tmp_path, name, complaint):
    outline = tmp_path / "outline.md"
    outline.write_text("- milk")
    for label, *command in (
        ("--parent", "import", str(outline), "--parent", name),
        ("--parent", "import", str(outline), "--parent", name, "--dry-run"),
        ("NAME", "export", name),
    ):
        code, out, err = cli(*command, "--wait", "0")
        assert (code, out) == (3, "")
        assert err.startswith(f"refused: `{label}` ") and complaint in err


@pytest.mark.parametrize(
    ("arguments", "host"),
    [
        (["--ws-port", "4001", "simulate"], "127.0.0.1:4001"),
        (["simulate", "--ws-port", "4002"], "127.0.0.1:4002"),
        (["simulate"], "127.0.0.1:{port}"),
        (["simulate", "--url", "ws://localhost:4003"], "localhost:4003"),
    ],
)
def test_simulate_dials_the_port_that_a_server_would_take(cli, port, monkeypatch, arguments, host):
    dialled = []
    monkeypatch.setattr(trio, "run", lambda run, plugin, server, save: dialled.append(server.host))
    monkeypatch.setattr("trio_bridge.cli.simulate.exit_soon", lambda: None)
    assert cli(*arguments)[0] == 0
    assert dialled == [host.format(port=port)]


def test_a_flag_that_a_command_does_not_take_is_not_passed_over_in_silence(cli):
    code, _, err = cli("--read-only", "--ws-port", "4001", "simulate", "--list-faults")
    assert (code, err) == (0, "--read-only has no effect on `simulate`.\n")


@pytest.mark.posix
def test_an_endless_notes_file_is_refused(cli):
    code, _, err = cli("simulate", "--notes", "/dev/zero")
    assert (code, "more than 67,108,864 bytes" in err) == (2, True)


def test_call_takes_no_more_json_than_a_server_would(cli, monkeypatch):
    piped = io.BytesIO(b'{"query": [%s0]}' % (b"0," * MAX_JSON_PARTS))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    code, _, err = cli("call", "remnote_search", "-")
    assert (code, "more than 250,000" in err) == (2, True)
