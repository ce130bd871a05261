"""Each check fails for the bridge that deserves it, and for no other. These take real time."""

import pytest

from tests.support.processes import COMMAND
from tests.testing.verdict.toys import survivors, toy
from trio_bridge.testing.verdict import running
from trio_bridge.testing.verdict import scenes as s
from trio_bridge.testing.verdict.checks import CHECKS, CannotJudge
from trio_bridge.testing.verdict.running import judge

NEWEST = "0.17.0"
BUSY, IDLE = s.end_stdin_during_a_call, s.end_stdin_when_idle
FLAWS = [
    ("crashes", [s.lose_replies], {"crashes"}, "| Cannot parse that frame"),
    ("starts-once", [BUSY], {"crashes"}, "did not start again"),
    ("hangs", [s.shuffle_replies], {"calls"}, "had no answer in 8 s"),
    ("mixes-up", [s.shuffle_replies], {"replies"}, "got the answer of j"),
    ("answers-twice", [IDLE], {"replies"}, "was answered twice"),
    ("counts-ids", [BUSY, s.shuffle_replies], {"ids"}, "reached the plugin more than once"),
    ("doubles", [s.lose_replies], {"notes"}, "exists 2 time(s) after"),
    ("lies", [s.lose_replies], {"notes"}, "was done, yet"),
    ("never-heals", [s.break_connections], {"healing"}, "ended with error"),
    ("replies", [s.cancel_calls], {"cancellation"}, "was cancelled, and then got a reply"),
    ("progresses", [s.cancel_calls], {"cancellation"}, "was cancelled, and then got progress"),
    ("lingers", [IDLE], {"idle exit"}, "still running 4 s after its stdin ended"),
    ("lingers-in-a-call", [BUSY], {"busy exit"}, "still running 4 s after its stdin ended"),
    ("child", [IDLE], {"children"}, "it left python"),
    ("detached-child", [IDLE], {"children"}, "it left python"),
    ("prints", [IDLE], {"stdout"}, "it printed 'Listening"),
    ("logs-json", [IDLE], {"stdout"}, "which is no JSON-RPC message"),
]


@pytest.fixture(autouse=True)
def pids(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_PIDS", str(tmp_path / "pids"))
    return tmp_path / "pids"


def unmade(verdict):
    return {check: why for check in CHECKS if (why := verdict.why_not_made(check))}


@pytest.mark.no_wine("the bridge starts so slowly that the run is out of time")
def test_this_bridge_passes_every_check_with_all_six_tools():
    verdict = judge(COMMAND, 0, NEWEST)
    assert (verdict.history.violations, unmade(verdict), verdict.left_out) == ([], {}, {})
    assert len(verdict.driven) == 6


def test_so_does_a_sound_bridge_with_other_words_and_no_journal():
    verdict = judge(toy(), 1, NEWEST)
    assert (verdict.history.violations, unmade(verdict)) == ([], {})


def test_every_check_has_a_flaw_that_fails_it():
    assert {check for _, _, checks, _ in FLAWS for check in checks} == set(CHECKS)


def case(flaw, *rest):
    nameless = pytest.mark.no_wine("psutil cannot read a process's name")
    return pytest.param(flaw, *rest, id=flaw, marks=[nameless] if "child" in flaw else [])


@pytest.mark.parametrize(("flaw", "scenes", "checks", "words"), [case(*each) for each in FLAWS])
def test_a_flaw_fails_its_check(pids, flaw, scenes, checks, words):
    violations = judge(toy(flaw), 0, NEWEST, [s.rehearse, *scenes]).history.violations
    # These take a write for settled when its caller has not heard so, and double its retry.
    also = {"notes"} if flaw in ("mixes-up", "replies", "progresses") else set()
    assert checks <= {violation.invariant for violation in violations} <= checks | also
    assert words in "\n".join(violation.message for violation in violations)
    assert survivors(pids) == []


def test_a_crash_is_laid_to_the_fault_and_the_call_before_it():
    history = judge(toy("crashes"), 0, NEWEST, [s.rehearse, s.lose_replies]).history
    [crash] = history.violations
    [strike] = [each for each in history.schedule.strikes if f" {each.name} " in crash.message]
    assert (strike.fault.kind, len(crash.calls)) == ("truncated", 1)


def test_writes_are_not_passed_unseen():
    verdict = judge(toy("other-arguments"), 0, NEWEST, [s.rehearse, s.lose_replies])
    assert verdict.left_out == {"remnote_create_note(title, parentId)": "it takes no parentId"}
    assert unmade(verdict)["notes"] == "no write that adds a note could be driven"
    assert "calls" in verdict.made


def test_a_bridge_that_asks_the_plugin_nothing_passes_only_what_needs_no_call():
    verdict = judge(toy("only-status"), 0, NEWEST)
    assert (verdict.history.violations, verdict.made) == ([], {"idle exit", "children", "stdout"})


def test_a_deadline_longer_than_the_wait_is_neither_passed_nor_failed(monkeypatch):
    monkeypatch.setattr(s, "LOST_SECONDS", 1)
    verdict = judge(toy("patient"), 0, NEWEST, [s.rehearse, s.lose_replies])
    assert verdict.history.violations == []
    assert "waits over 1 s for a lost reply" in unmade(verdict)["calls"]


def test_children_are_not_judged_if_the_server_never_exits():
    verdict = judge(toy("lingers", "child"), 0, NEWEST, [s.rehearse, IDLE])
    assert (verdict.violations("children"), unmade(verdict)["children"]) == ([], "it never exited")


def test_a_run_out_of_time_says_so_and_leaves_nothing(monkeypatch, pids):
    monkeypatch.setattr(running, "MAX_RUN_SECONDS", 8)
    verdict = judge(toy("patient", "child"), 0, NEWEST, [s.rehearse, s.lose_replies, IDLE])
    assert unmade(verdict)["idle exit"] == "the run ran out of time"
    assert (verdict.history.violations, survivors(pids)) == ([], [])


def test_a_bridge_for_another_plugin_is_told_how_to_meet_it():
    with pytest.raises(CannotJudge, match=r"No call works against plugin 0.17.0.*--plugin-version"):
        judge(toy("old"), 0, NEWEST)
    verdict = judge(toy("old"), 0, "0.8.0", [s.rehearse])
    assert (len(verdict.driven), verdict.history.violations) == (3, [])
