"""The matrix in docs/cancellation.md is this test's table."""

import re

import pytest

from tests.cancellation.matrix import CAUSES, PHASES, runs_of
from tests.cancellation.page import table
from tests.cancellation.stage import SOCKET_BUFFER_BYTES

MATRIX = {cause: row for causes, row in table("Cause").items() for cause in causes.split("; ")}
CELLS = {(cause, phase): cell for cause, row in MATRIX.items() for phase, cell in row.items()}
IMPOSSIBLE = {key for key, cell in CELLS.items() if re.match(r"Cannot occur: \w", cell)}


@pytest.mark.parametrize(("cause", "phase"), [key for key in CELLS if key not in IMPOSSIBLE])
def test_cell(cause, phase, monkeypatch):
    monkeypatch.setattr("trio_bridge.testing.loopback.BUFFER_BYTES", SOCKET_BUFFER_BYTES)
    runs = list(runs_of(CAUSES[cause], PHASES[phase]))

    lines = re.sub("[*`]", "", CELLS[cause, phase]).split("<br>")
    caller, plugin, history = (set(line.split(" or ")) for line in lines)
    assert {run.caller for run in runs} == caller
    assert {run.plugin for run in runs} == plugin
    assert {run.history for run in runs} == history
    for run in runs:
        if run.caller != "done":
            assert (run.repeat, run.afterwards) == promise_of_a_repeat(run)


def promise_of_a_repeat(run):
    if run.history == "not sent":
        return "done", "all"
    if run.history == "unknown" and run.plugin == "nothing":
        return "unknown", "nothing"
    return "replayed", "all"


def test_every_cause_meets_every_phase_unless_the_page_says_why_not():
    assert sorted(CELLS) == sorted((cause, phase) for cause in CAUSES for phase in PHASES)
    assert {
        ("Disconnect", "Waiting for a plugin"),
        ("Heartbeat", "Waiting for a plugin"),
        ("Heartbeat", "Reply arrived"),
    } == IMPOSSIBLE
