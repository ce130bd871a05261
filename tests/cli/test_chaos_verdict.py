import functools
import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.cli.test_chaos import COMMAND, chaos
from tests.testing.verdict.toys import survivors, toy
from trio_bridge.cli import chaos_verdict
from trio_bridge.testing.verdict import running, scenes, server_under_test

join = subprocess.list2cmdline if os.name == "nt" else shlex.join


def python(code):
    return join([sys.executable, "-c", code])


def play(monkeypatch, *some):
    shorter = functools.partial(running.judge, scenes=[scenes.rehearse, *some])
    monkeypatch.setattr(chaos_verdict, "judge", shorter)


def test_a_failure_has_a_table_a_trace_and_a_timeline(capsys, tmp_path, monkeypatch):
    play(monkeypatch, scenes.cancel_calls)
    monkeypatch.chdir(tmp_path)
    command = join(toy("replies", "prints"))
    flags = ["--seed=4", "--runs=2", "--trace=t", "--timeline=p"]
    code, out, _ = chaos(capsys, "--command", command, *flags)
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert code == 1
    assert "cancellation FAILED No reply or progress follows a cancellation" in rows
    assert "idle exit not checked It exits at the end of stdin when idle" in rows
    assert "(in 2 of 2 runs: the run ended before it)" in rows
    assert "0 passed, 3 failed, 8 not checked. 2 run(s)" in out
    assert "\x1b" not in out
    assert shlex.split(rows[-1])[3:7] == ["--command", command, "--seed", "4"]

    lines = [json.loads(line) for line in (tmp_path / "t").read_text().splitlines()]
    assert [line["schedule"]["seed"] for line in lines if "schedule" in line] == [4, 5]
    page = LexborHTMLParser((tmp_path / "p").read_text(encoding="utf-8"))
    assert page.css_first("h1").text() == "Seed 4 failed"
    marked = [node.text() for node in page.css(".at-fault em")]
    assert sorted(marked) == ["done, broke “notes”", *["no answer, broke “cancellation”"] * 2]
    assert "Not checked: idle exit" in page.css_first("header").text()

    code, _, err = chaos(capsys, "--replay=t")
    assert code == 2
    assert "is of a run with --command" in err


def test_no_failure_exits_0(capsys, monkeypatch):
    play(monkeypatch, scenes.end_stdin_when_idle)
    code, out, _ = chaos(capsys, "--command", join(toy()))
    assert code == 0
    assert "3 passed, 0 failed, 8 not checked. 1 run(s)" in out


def test_a_run_out_of_time_is_no_pass(capsys, monkeypatch):
    monkeypatch.setattr(running, "MAX_RUN_SECONDS", 1)
    code, out, err = chaos(capsys, "--command", join(toy()))
    assert code == 2
    assert "(the run ran out of time)" in out
    assert "There is no verdict" in err


def test_the_server_gets_a_port_and_a_home_of_its_own(capsys, monkeypatch):
    monkeypatch.setenv("REMNOTE_WS_PORT", "3002")
    names = "'REMNOTE_WS_PORT', 'TRIO_BRIDGE_HOME'"
    tell = python(f"import os, sys; sys.exit(' '.join(map(os.getenv, [{names}])))")
    port, home = chaos(capsys, "--command", tell)[2].partition("| ")[2].strip().split(" ", 1)
    assert int(port) != 3002
    assert home != os.environ["TRIO_BRIDGE_HOME"]
    assert not os.path.exists(home)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--command", "x", "--only", "j1"], "--only is for runs in memory"),
        (["--command", "x", "--replay", "t"], "--replay is for runs in memory"),
        (["--command", "x", "--workers", 2], "--workers is for runs in memory"),
        (["--command", "x", "--plugin-version", "9"], "Unknown plugin version '9'"),
        (["--command", "x", "--timeline", "no/such/folder"], "Cannot write"),
        (["--plugin-version", "0.8.0"], "--plugin-version needs --command"),
        (["--command", " "], "--command is empty"),
        pytest.param(["--command", "x 'y"], "No closing quotation", marks=pytest.mark.posix),
        (["--command", "./no-such-program"], "Cannot start"),
        (["--command", python("exit('No licence')")], "exited with code 1"),
        (["--command", python("exit('No licence')")], "\n| No licence"),
        (["--command", join(toy("other-tools"))], "lists remnote_weather. It needs one of"),
        (["--command", join(toy("other-port"))], "at the port in REMNOTE_WS_PORT"),
    ],
)
def test_a_mistake_is_named(capsys, arguments, complaint):
    code, out, err = chaos(capsys, *arguments)
    assert (code, out) == (2, "")
    assert complaint in err


def test_a_command_that_never_speaks_is_given_up(capsys, monkeypatch):
    monkeypatch.setattr(server_under_test, "START_SECONDS", 1)
    code, _, err = chaos(capsys, "--command", python("import time; time.sleep(600)"))
    assert code == 2
    assert "silent for 1 s" in err


@pytest.mark.posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_process_behind(tmp_path, name):
    record = tmp_path / "pids"
    command = [*COMMAND, "--runs=3", "--command", join(toy("lingers", "detached-child"))]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"TOY_PIDS": str(record)}, **options) as run:
        while run.poll() is None and not (record.exists() and record.read_text()):
            time.sleep(0.05)
        run.send_signal(signal.Signals[name])
        out, err = run.communicate()
    assert (run.returncode, survivors(record)) == (130, [])
    assert "(the run was interrupted)" in out
    assert "Traceback" not in err
