from attrs import evolve

from tests.testing.chaos.planted.planting import rewrite
from trio_bridge import testing as t
from trio_bridge.remnote.bundled.creation import Creation
from trio_bridge.remnote.runner import Notes
from trio_bridge.server.tools import REMNOTE_TOOLS
from trio_bridge.testing.chaos import checking, trace
from trio_bridge.testing.chaos.bundled_planning import plan_bundled
from trio_bridge.testing.chaos.running import run
from trio_bridge.testing.chaos.schedule import Fact, Given, Job, Retry, Schedule, Strike
from trio_bridge.testing.chaos.shrinking import shrink
from trio_bridge.testing.faults import FAULTS

FIXED_SEEDS = 12
CREATE = "rem.createSingleRemWithMarkdown"


def test_fixed_seeds_break_no_invariant():
    for seed in range(FIXED_SEEDS):
        assert run(plan_bundled(seed)).violations == [], f"seed {seed}"


def test_seeds_use_every_tool_and_fault_and_never_force():
    schedules = [plan_bundled(seed) for seed in range(300)]
    jobs = [each for schedule in schedules for job in schedule.jobs for each in job.chain]
    assert {job.tool for job in jobs} == {tool.name for tool in REMNOTE_TOOLS}
    assert {type(strike.fault) for each in schedules for strike in each.strikes} == set(FAULTS)
    assert {each.version for each in schedules} == {"bundled", "bundled-awkward"}
    assert not any(retry.force for job in jobs for retry in job.retries)
    reloads = [s.fault for each in schedules for s in each.strikes]
    assert {f.applied for f in reloads if isinstance(f, t.ReloadAtCall)} == {False, True}


def test_a_schedule_survives_its_trace():
    text = trace.to_text(run(plan_bundled(1)))
    assert trace.to_text(run(*trace.schedules_in(text))) == text


def creation(name, at, *retries):
    """Of a note at the top level, which any knowledge base has."""
    asked = {"tool": "remnote_create_note", "arguments": {"title": f"{name}a"}, "writes": True}
    facts = (Fact("added", f"{name}a"),)
    return Job(name=name, at=at, window=0, facts=facts, retries=retries, **asked)


def struck(jobs, *faults, version="bundled"):
    strikes = tuple(Strike(name=f"f{n}", at=0.5, lasts=30, fault=f) for n, f in enumerate(faults))
    setting = {"seed": 0, "version": version, "search": "any-word", "windows": 1}
    return run(Schedule(**setting, jobs=tuple(jobs), strikes=strikes))


def messages(history):
    return "\n".join(violation.message for violation in history.violations)


def test_a_repeat_leaves_a_marker_that_is_late_on_its_way_to_the_trash(monkeypatch):
    jobs = [creation("j1", 1, Retry(6, 0)), creation("j2", 2)]
    faults = [
        t.ReloadAtCall(applied=True, action=CREATE, nth=1),
        t.CallLate(20, action="rem.setParent", nth=1),
    ]
    assert messages(struck(jobs, *faults)) == ""
    monkeypatch.setattr(Creation, "_is_discarded", lambda self, note: False)
    assert "j1.2 was done, yet in the end j1a does not exist" in messages(struck(jobs, *faults))


def test_a_repeat_does_not_go_on_in_another_knowledge_base(monkeypatch):
    jobs = [creation("j1", 1, Retry(2, 0))]
    switch = t.KnowledgeBaseSwitch(action="rem.setText", nth=1)
    history = struck(jobs, switch)
    assert [call.outcome for call in history.calls[:3]] == ["unknown", "refused", "done"]
    assert messages(history) == ""
    rewrite(monkeypatch.setattr, Notes._check_knowledge_base, "if entry.knowledge_base", "if False")
    assert "one entry, in two knowledge bases" in messages(struck(jobs, switch))


def test_a_marker_that_gets_its_text_in_the_trash_is_no_second_copy():
    jobs = [creation("j1", 1, Retry(6, 0)), creation("j2", 5)]
    history = struck(jobs, t.CallLate(20, action="rem.setText", nth=1))
    [discarded] = history.late_in_trash
    assert (discarded.title, discarded.practice, messages(history)) == ("j1a", False, "")
    assert [note.parent for note in history.notes.named("j1a")].count(None) == 1


def test_so_is_one_that_got_its_text_before_its_sweep_was_finished():
    jobs = [creation("j1", 1, Retry(25, 0)), creation("j2", 5)]
    late = t.CallLate(20, action="rem.setText", nth=1)
    history = struck(jobs, late, t.ReloadAtCall(action="rem.setParent", nth=1))
    [discarded] = history.late_in_trash
    assert (discarded.title, discarded.practice, messages(history)) == ("j1a", False, "")


def test_a_later_sweep_takes_a_marker_out_of_practice_if_the_first_was_cut():
    jobs = [creation("j1", 1), creation("j2", 5)]
    late = t.CallLate(20, action="rem.setText", nth=1)
    history = struck(jobs, late, t.ReloadAtCall(applied=True, action="rem.setParent", nth=1))
    [discarded] = history.late_in_trash
    assert (discarded.practice, messages(history)) == (False, "")


def test_a_repeat_leaves_a_marker_that_a_late_move_took_out_of_the_trash():
    arguments = {"parentRemId": "kitchen", "content": "j1a", "position": "first"}
    first = evolve(creation("j1", 1, Retry(20, 0)), tool="remnote_insert_children")
    jobs = [evolve(first, arguments=arguments), creation("j2", 5)]
    history = struck(jobs, t.CallLate(10, action="rem.setParent", nth=1))
    assert history.fired(t.CallLate)
    assert messages(history) == ""


def without_late_moves(history):
    history.late_moves.clear()
    checking.check(history)
    return messages(history)


def test_a_very_late_move_may_change_the_order_that_a_repeat_made():
    job = evolve(
        creation("j1", 1, Retry(0, 0)),
        tool="remnote_insert_children",
        arguments={"parentRemId": "tromso", "content": "j1a\nj1b", "position": "last"},
        facts=(Fact("added", "j1a"), Fact("added", "j1b"), Fact("follows", "j1b", "j1a")),
    )
    late = t.CallLate(20, action="rem.setParent", nth=1)
    history = struck([job], late, version="bundled-awkward")
    assert messages(history) == ""
    assert "j1b is not after j1a" in without_late_moves(history)


def test_a_move_that_lands_after_an_undo_may_leave_practice_on_in_the_trash():
    undo = Job(
        name="j1-undo", at=0, window=0, tool="remnote_undo", arguments={"entry": None}, writes=True
    )
    job = evolve(
        creation("j1", 1, Retry(0, 0)),
        tool="remnote_organize",
        arguments={"changes": [{"remIds": ["j1a"], "trash": True}], "dryRun": False},
        given=(Given("j1a", "inbox"), Given("j1b", "j1a")),
        facts=(Fact("trashed", "j1a"),),
        then=evolve(undo, facts=(Fact("parent", "j1a", "inbox"),)),
    )
    history = struck([job], t.CallLate(20, action="rem.setParent", nth=1))
    assert messages(history) == ""
    assert "'j1b given' is in the trash, yet is practised" in without_late_moves(history)


def test_the_classic_plugin_may_miss_a_short_tag_that_it_made_for_a_line():
    line = evolve(creation("j1", 1), arguments={"title": "j1a #[[AI]]"})
    tagged = evolve(creation("j2", 5), arguments={"title": "j2a", "tags": ["AI"]})
    history = struck([line, tagged], version="0.17.0")
    assert (len(history.notes.named("AI")), messages(history)) == (2, "")


def test_an_undo_of_an_undo_may_bring_a_tag_back_beside_a_new_one():
    def tagged(name, at):
        return evolve(creation(name, at), arguments={"title": f"{name}a", "tags": ["urgent"]})

    undo = Job(
        name="j1-undo", at=0, window=0, tool="remnote_undo", arguments={"entry": None}, writes=True
    )
    redo = evolve(undo, name="j1-redo", at=10, arguments={"entry": "j1-undo"})
    history = struck([evolve(tagged("j1", 1), then=evolve(undo, then=redo)), tagged("j2", 5)])
    assert [tag.parent for tag in history.notes.named("urgent")] == [None, None]
    assert messages(history) == ""


def test_shrinking_keeps_the_reload_that_ends_a_swap_of_plugins(monkeypatch):
    def blame_the_swap(history):
        if history.fired(t.VersionChange):
            history.violate("notes", "swapped")

    monkeypatch.setattr("trio_bridge.testing.chaos.bystanders.check", blame_the_swap)
    strikes = (
        Strike(name="early", at=0.5, lasts=1, fault=t.Reload()),
        Strike(name="swap", at=5, lasts=7, fault=t.VersionChange("0.17.0")),
        Strike(name="back", at=12.001, lasts=1, fault=t.Reload()),
    )
    setting = {"seed": 0, "version": "bundled", "search": "any-word", "windows": 1}
    shrunk = shrink(run(Schedule(**setting, jobs=(creation("j1", 9),), strikes=strikes)))
    assert [item.name for item in shrunk.schedule.items] == ["swap", "back"]
    assert messages(shrunk) == "swapped"
