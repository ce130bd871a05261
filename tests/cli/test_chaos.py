import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

from tests.testing.chaos.planted import BUGS
from trio_bridge.cli import chaos_summary
from trio_bridge.cli.root import run
from trio_bridge.remnote.journal.step_sender import StepSender

COMMAND = [sys.executable, "-m", "trio_bridge", "chaos"]


def chaos(capsys, *arguments):
    try:
        code = run(["chaos", *map(str, arguments)])
    except SystemExit as end:
        code = end.code
    return code, *capsys.readouterr()


def test_a_trace_is_the_same_under_any_hash_seed_and_number_of_workers(tmp_path):
    def trace(hash_seed, runs, workers):
        path = tmp_path / f"{hash_seed}.jsonl"
        flags = ["--seed=5", f"--runs={runs}", f"--workers={workers}", f"--trace={path}"]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        subprocess.run([*COMMAND, *flags], env=environment, check=True, capture_output=True)
        return path.read_bytes()

    alone, shared = trace("1", 12, 1), trace("2", 40, 2)
    assert shared.startswith(alone)
    lines = [json.loads(line) for line in shared.splitlines()]
    assert [line["schedule"]["seed"] for line in lines if "schedule" in line] == [*range(5, 45)]
    assert {"call", "answer", "received", "sent", "fault"} <= {line["event"] for line in lines}


def test_the_summary_counts_what_the_trace_holds(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(chaos_summary, "SECONDS_BETWEEN_LOG_LINES", 0)
    code, out, err = chaos(capsys, "--runs", 2, "--trace", tmp_path / "t")
    lines = [json.loads(line) for line in (tmp_path / "t").read_text().splitlines()]
    assert (code, err) == (0, "1 of 2 runs, 0 failed\n2 of 2 runs, 0 failed\n")
    assert "2 passed, 0 failed" in out
    done = sum(line["event"] == "answer" and line["outcome"] == "done" for line in lines)
    assert int(re.search(r"\n  all +(\d+)", out)[1]) == done
    fired = map(int, re.findall(r"\d+", out.partition("Outcomes")[0]))
    assert sum(fired) == sum(line["event"] == "fault" for line in lines)


def test_a_failure_on_the_bundled_plugin_replays_on_it(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("trio_bridge.cli.chaos.shrink", lambda history, _: history)
    with BUGS["markers_are_never_swept"].planted():
        tries = (chaos(capsys, "--plugin=bundled", "--seed", seed) for seed in range(200))
        out = next(out for code, out, _ in tries if code == 1)
        _, _, *flags = shlex.split(out.partition("Replay: ")[2])
        assert chaos(capsys, *flags)[1].endswith(out[out.index("\nSeed ") :])
    assert "Shrunk schedule: plugin bundled" in out
    assert "a marker was left" in (tmp_path / flags[-1]).read_text(encoding="utf-8")


def test_a_failure_prints_a_command_that_replays_it(capsys, tmp_path, monkeypatch):
    async def resend_blindly(self, attempt):
        await self.journal.refresh(attempt)
        return attempt

    monkeypatch.setattr(StepSender, "resolve", resend_blindly)
    monkeypatch.chdir(tmp_path)
    code, out, _ = next(o for seed in range(200) if (o := chaos(capsys, "--seed", seed))[0])
    report = out[out.index("\nSeed ") :]
    assert code == 1
    assert re.search(
        r"again, though it may have landed.*Shrunk schedule: plugin", report, re.DOTALL
    )

    _, _, *flags = shlex.split(report.partition("Replay: ")[2])
    code, again, _ = chaos(capsys, *flags, "--trace", "t.jsonl")
    assert code == 1
    assert again.endswith(report)
    assert "may have landed" in (tmp_path / flags[-1]).read_text(encoding="utf-8")

    (tmp_path / "saved.jsonl").write_text((tmp_path / "t.jsonl").read_text(), encoding="utf-16")
    assert "Replay: trio-bridge chaos --replay saved" in chaos(capsys, "--replay=saved.jsonl")[1]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--runs", 0], "--runs"),
        (["--seed", 1, "--only", "j1,x9"], "has no 'x9'"),
        (["--only", "j1"], "Give --seed"),
        (["--trace", "no/such/folder"], "Cannot write"),
        (["--replay", "absent"], "Cannot replay absent"),
        (["--replay", "empty"], 'no line with "event": "run"'),
        (["--replay", "spoilt"], "line 2 is no line of a trace: required field missing"),
        (["--replay", "empty", "--seed", 1], "Drop --seed"),
        pytest.param(["--replay", "/dev/zero"], "268,435,456 bytes", marks=pytest.mark.posix),
    ],
)
def test_a_mistake_is_named(capsys, tmp_path, monkeypatch, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").touch()
    (tmp_path / "spoilt").write_text('{}\n{"event": "run", "schedule": {}}')
    code, out, err = chaos(capsys, *arguments)
    assert (code, out) == (2, "")
    assert complaint in err


@pytest.mark.posix
def test_ctrl_c_ends_the_workers_and_reports_the_runs_so_far(tmp_path):
    os.mkfifo(pipe := tmp_path / "trace")
    command = [*COMMAND, "--runs=1000000", "--workers=2", f"--trace={pipe}"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **streams) as process:
        with pipe.open("rb") as trace:
            trace.readline()
            os.killpg(process.pid, signal.SIGINT)
            trace.read()
        out, err = process.communicate()  # Workers hold these pipes too, so they have gone.
    assert process.returncode == 130
    assert "passed, 0 failed" in out
    assert "Interrupted after" in err
    assert "Traceback" not in err
