"""`call`, `doctor` and `pair`, against the simulated plugin on a real socket."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import trio

from tests.support.processes import COMMAND, open_server
from trio_bridge.calls import Failure
from trio_bridge.cli.checks import check_writes
from trio_bridge.link.outcomes import Cause, Unknown
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.models import Permissions
from trio_bridge.testing import ReplyLost, SimulatedPlugin


def state_dir(port):
    return Path(os.environ["TRIO_BRIDGE_HOME"], str(port))


def checks_of(cli, *flags):
    code, out, _ = cli("doctor", "--json", "--wait", "0", *flags)
    report = json.loads(out)
    assert code == (0 if report["ok"] else 1)
    return report["ok"], {check["name"]: check for check in report["checks"]}


async def test_commands_work_beside_a_running_window_and_leave_it_alone(cli, port, nursery):
    async def run(command, *arguments):
        return await trio.to_thread.run_sync(command, *arguments)

    plugin = SimulatedPlugin()
    async with open_server(port=port) as server:
        nursery.start_soon(plugin.run, server.url)
        assert not (await server.call("remnote_search", query="inbox")).get("isError")

        code, out, err = await run(cli, "call", "remnote_create_note", '{"title": "腎臓"}')
        assert (code, err) == (0, "")
        assert plugin.notes.notes[json.loads(out)["remId"]].title == "腎臓"

        code, out, err = await run(cli, "call", "remnote_read_note", '{"remId": "nowhere"}')
        assert (code, out, err[:8]) == (3, "", "refused:")

        with plugin.fault(ReplyLost(action="append_journal")):
            write = ("remnote_append_journal", '{"content": "x"}')
            code, out, err = await run(cli, "call", *write, "--timeout", "1")
        assert (code, out, err[:8]) == (5, "", "unknown:")

        ok, checks = await run(checks_of, cli)
        assert ok
        assert f"process {server.pid}." in checks["port"]["detail"]
        assert "0.17.0" in checks["plugin"]["detail"]
        assert checks["plugin"]["status"] == "ok"
        assert checks["journal"]["detail"].startswith("Format 2")

        plugin.settings.accept_write_operations = False
        code, out, _ = await run(cli, "doctor")
        assert code == 1
        assert "[FAIL] writes" in out
        assert "Fix: Turn on" in out
        assert plugin.connections == 1

        url = (await run(cli, "pair"))[1].strip()
        stranger = SimulatedPlugin(origin="https://stranger.example")
        nursery.start_soon(stranger.run, url)
        with trio.fail_after(60):
            while "stranger.example" not in (out := (await run(cli, "doctor", "--wait", "0"))[1]):
                pass
        assert "[warn] connections" in out
        assert url.rpartition("/")[2] not in out


@pytest.mark.parametrize("then", ["plugin", pytest.param("interrupt", marks=pytest.mark.posix)])
async def test_call_says_at_once_how_to_wake_the_plugin_and_keeps_listening(port, nursery, then):
    command = [*COMMAND, "call", "remnote_status"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = await nursery.start(partial(trio.run_process, command, check=False, **pipes))
    async with process.stdout, process.stderr:
        assert b"press Reconnect" in await process.stderr.receive_some()
        if then == "plugin":
            nursery.start_soon(SimulatedPlugin().run, f"ws://127.0.0.1:{port}")
            assert await process.wait() == 0
            assert json.loads(await process.stdout.receive_some())["connected"]
        else:
            process.send_signal(signal.SIGINT)
            assert await process.wait() == 130


def test_with_no_plugin_a_call_is_not_sent_but_status_answers(cli, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO('{"query":"x"}'.encode("utf-16")))
    )
    code, out, err = cli("call", "remnote_search", "-", "--wait", "0")
    assert (code, out, err[:9]) == (4, "", "not sent:")
    code, out, _ = cli("call", "remnote_status", "--wait", "0")
    assert (code, json.loads(out)["connected"]) == (0, False)
    assert "local network access" in json.loads(out)["problem"]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["remnote_search", "{query"], 2, "not valid JSON"),
        (["remnote_search", "[]"], 2, "not an object"),
        (["remnote_search", "query=red", "giant"], 2, "'giant' is not NAME=VALUE"),
        (["remnote_search", "query=a", "query=b"], 2, "given 2 times"),
        (["remnote_search", "query=a", "limit=many"], 3, "`limit` must be a whole number"),
        (["remnote_search", "qery=a"], 3, "Did you mean `query`?"),
        (["remnote_search", "{query: a=b}"], 2, "Give NAME=VALUE"),  # PowerShell 5 drops quotes.
        (["remnote_status", "--wait", "-1"], 2, "--wait must be"),
        (["remnote_serch"], 3, "Did you mean `remnote_search`?"),
        (["remnote_search", '{"qery": "x"}'], 3, "Did you mean `query`?"),
        (["remnote_create_note", '{"title": "x"}', "--read-only"], 3, "read-only"),
    ],
)
def test_a_mistaken_call_fails_before_the_port_is_opened(cli, port, arguments, code, words):
    found, out, err = cli("call", *arguments)
    assert (found, out) == (code, "")
    assert words in err
    assert not state_dir(port).exists()


@pytest.mark.parametrize(
    ("words", "tags"),
    [(["tags=[draft]"], 1), (["tags=2024", "tags=b, c"], 2), (['tags=["a", "b", "c"]'], 3)],
)
async def test_call_takes_names_and_values(cli, port, nursery, words, tags):
    plugin = SimulatedPlugin()
    async with open_server(port=port) as server:
        nursery.start_soon(plugin.run, server.url)
        await plugin.wait_connected()
        words = ["title=1984", "content=E = mc²", "asDocument=true", *words]
        code, _, err = await trio.to_thread.run_sync(cli, "call", "remnote_create_note", *words)
        assert (code, err) == (0, "")
    [note] = plugin.notes.titled("1984")
    assert (len(plugin.notes.tag_names(note.id)), note.document) == (tags, True)
    assert len(plugin.notes.titled("E = mc²")) == 1


def test_a_kagi_call_needs_no_port(cli, port):
    code, _, err = cli("call", "kagi_search_fetch", '{"queries": ["x"]}')
    assert code != 0
    assert "KAGI_SESSION_TOKEN" in err
    assert not state_dir(port).exists()


def test_pairing_keeps_its_url_until_it_is_turned_off(cli, port):
    code, url, _ = cli("pair")
    assert code == 0
    assert url.startswith(f"ws://127.0.0.1:{port}/")
    assert cli("pair")[1] == url
    assert checks_of(cli)[1]["pairing"]["detail"].startswith("On.")
    assert "Pairing is off" in cli("pair", "--off")[1]
    assert "already off" in cli("pair", "--off")[1]
    assert cli("pair")[1] != url


def test_pairing_explains_an_unusable_state_directory(cli):
    Path(os.environ["TRIO_BRIDGE_HOME"]).write_text("a file")
    code, out, err = cli("pair")
    assert (code, out) == (1, "")
    assert "TRIO_BRIDGE_HOME" in err


def test_doctor_alone_fails_for_want_of_a_plugin_and_not_of_a_token(cli):
    ok, checks = checks_of(cli)
    assert not ok
    assert [name for name, check in checks.items() if check["status"] == "failed"] == ["plugin"]
    assert "press Reconnect" in checks["plugin"]["fix"]
    assert "local network access" in checks["plugin"]["fix"]
    assert "read-only" not in checks
    assert checks_of(cli, "--read-only")[1]["read-only"]["status"] == "warning"


def test_doctor_gives_a_fix_for_each_failure_and_repairs_nothing(cli, port):
    state_dir(port).mkdir(parents=True)
    (state_dir(port) / "pairing").write_text("?")
    (state_dir(port) / "journal.sqlite3").write_text("no database " * 500)
    with socket.create_server(("127.0.0.1", port)):
        _, checks = checks_of(cli)
    fixes = {name: check["fix"] for name, check in checks.items() if check["status"] == "failed"}
    assert list(fixes) == ["port", "pairing", "journal"]
    assert all(fixes.values())
    assert "another program" in fixes["port"]
    assert (state_dir(port) / "journal.sqlite3").read_text() == "no database " * 500


def test_doctor_names_the_tokens_source_and_never_the_token(cli, port, monkeypatch):
    monkeypatch.setenv("KAGI_SESSION_TOKEN", "abcdefgh.ijklmnopqrstuvwxyz0123456789")
    ok, checks = checks_of(cli, "--tools", "kagi")
    assert ok
    assert list(checks) == ["kagi"]
    assert checks["kagi"]["detail"] == "Found a session token in KAGI_SESSION_TOKEN."
    assert not state_dir(port).exists()


@pytest.mark.parametrize(
    ("answer", "read_only", "status"),
    [
        (Permissions(), False, "ok"),
        (Permissions(accept_write_operations=False), True, "warning"),
        (RequestError(Failure.REFUSED, "No.", said="No."), False, "failed"),
        (RequestError.unanswered(Unknown(Cause.DEADLINE, "Slow.")), False, "failed"),
    ],
)
def test_the_check_of_write_settings(answer, read_only, status):
    assert check_writes(answer, read_only).status == status


def test_a_plugin_whose_setting_allows_writes_is_not_said_to_have_none():
    check = check_writes(Permissions(accept_write_operations=True), read_only=False, bundled=True)
    assert check.detail == "The plugin accepts writes."


@pytest.mark.parametrize(
    "command",
    [
        ["export", "Inbox"],
        ["import", __file__, "--parent", "Inbox"],
        ["import", __file__, "--parent", "Inbox", "--dry-run"],
    ],
)
def test_a_command_for_notes_says_so_when_only_kagi_is_on(cli, command):
    code, out, err = cli("--tools", "kagi", *command)
    assert (code, out) == (2, "")
    assert "Add --tools remnote" in err
