"""Whatever stops an import, running it again ends with each line there once, and in order."""

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st
from trio.testing import MockClock

from tests.remnote.jobs.importing.test_merge import counts, home, merge, with_markdown
from tests.support.notes import DIALECTS, error_of, titles_under, writes_sent
from trio_bridge import testing as t
from trio_bridge.calls import no_progress
from trio_bridge.remnote.jobs.export import export

COURSE = "".join(
    f"- Topic {topic}\n" + "".join(f"  - Q{n} >> A\n    - same\n" for n in range(40))
    for topic in range(3)
)
FAULTS = {
    "reply late": (t.ReplyLate, 7),
    "reply lost": (t.ReplyLost,),
    "applied late": (t.AppliedLate, 7),
    "partly applied": (t.PartlyApplied, 17),
    "error": (t.ErrorReply,),
    "disconnect": (t.Reset,),
    "cancelled": (t.ClientCancels, 0.05),
    "owner killed": (t.OwnerDies, 0.05),
}


def adding(version):
    return "insert_children" if version in ("0.15.0", "0.17.0") else "update_note"


async def failure(caller, content, **more):
    return await error_of(caller, "remnote_import", parent="home", content=content, **more)


async def rerun(system, caller, content):
    """Do as the bridge says about the plugin's temporary note, which an error leaves behind."""
    if system.plugin.model.version.minor < 16:
        for dummy in system.notes.titled("dummy"):
            for line in system.notes.children(dummy.id):
                system.notes.move(line.id, dummy.parent)
    result = await merge(caller, content)
    for dummy in system.notes.titled("dummy"):
        assert system.notes.children(dummy.id) == []
        system.notes.remove(dummy.id)
    return result


@with_markdown
@pytest.mark.parametrize("fault", FAULTS)
async def test_a_rerun_finishes(autojump_clock, version, fault):
    kind, *parameters = FAULTS[fault]
    async with home(version, windows=2, note_cost=0.002) as system:
        first, second = system.owner, system.guests[0]
        system.fault(kind(*parameters, action=adding(version), nth=2))
        await failure(first, COURSE)
        result = await (
            rerun(system, second, COURSE) if kind is t.PartlyApplied else merge(second, COURSE)
        )
        await trio.sleep(10)
        assert system.notes.outline("home") == COURSE
        assert sum(counts(result)) == COURSE.count("\n")
        assert await system.leaks() == []


@pytest.mark.parametrize("dialect", "AB")
@pytest.mark.parametrize("fault", FAULTS)
async def test_a_rerun_finishes_a_flat_list_on_old_plugins(autojump_clock, dialect, fault):
    kind, *parameters = FAULTS[fault]
    lines = [f"line {number}" for number in range(250)]
    async with home(DIALECTS[dialect], windows=2, note_cost=0.002) as system:
        first, second = system.owner, system.guests[0]
        system.fault(kind(*parameters, action="update_note", nth=2))
        await failure(first, "\n".join(lines))
        await merge(second, "\n".join(lines))
        assert titles_under(system, "home") == lines


async def test_one_failure_after_another(autojump_clock):
    content = "same\n" * 150
    async with home() as system:
        for fault in (t.PartlyApplied, t.ErrorReply, t.ReplyLost):
            with system.fault(fault(action="insert_children")):
                await failure(system, content)
        await rerun(system, system, content)
        assert titles_under(system, "home") == ["same"] * 150


async def test_a_lost_reply_is_settled_under_a_wide_parent(autojump_clock):
    content = "\n".join(f"line {number}" for number in range(1500))
    async with home() as system:
        for number in range(700):
            system.notes.add(f"line {number}", "home")
        with system.fault(t.ReplyLost(action="insert_children", nth=8)):
            await failure(system, content)
        assert counts(await merge(system, content)) == (0, 1500)


async def test_lines_that_were_there_before_are_no_proof(autojump_clock):
    async with home() as system:
        await merge(system, "x")
        with system.fault(t.NeverApplied(action="insert_children")):
            await failure(system, "x\nx")
        assert (await failure(system, "x\nx")).failure == "unknown"


async def test_a_chunk_that_may_be_running_is_waited_for_or_forced(autojump_clock):
    async with home() as system:
        with system.fault(t.NeverApplied(action="insert_children", nth=2)):
            await failure(system, COURSE)
        sent = len(writes_sent(system))
        error = await failure(system, COURSE)
        assert (error.failure, len(writes_sent(system))) == ("unknown", sent)
        assert "force: true" in error.message

        with system.fault(t.ErrorReply(action="insert_children", nth=2)):
            await failure(system, COURSE, force=True)
        await merge(system, COURSE)
        assert system.notes.outline("home") == COURSE


async def test_lines_deleted_since_their_chunk_was_done_are_sent_again(autojump_clock):
    async with home() as system:
        with system.fault(t.ErrorReply(action="insert_children", nth=2)):
            await failure(system, COURSE)
        for topic in system.notes.children("home"):
            system.notes.remove(topic.id)
        await merge(system, COURSE)
        assert system.notes.outline("home") == COURSE


async def test_a_rerun_knows_its_own_notes_however_they_read(autojump_clock):
    async with home() as system:
        with system.fault(t.ErrorReply(action="insert_children", nth=2)):
            await failure(system, COURSE)
        system.notes.retitle(system.notes.titled("Topic 0")[0].id, "Respelled")
        await merge(system, COURSE)
        assert system.notes.outline("home") == COURSE.replace("Topic 0", "Respelled")


async def test_an_edited_import_waits_for_the_first_ones_chunk(autojump_clock):
    async with home(windows=2) as system:
        first, second = system.windows
        running = system.fault(t.StillRunning(steps=2, action="insert_children", nth=1))
        await failure(first, "H\n  a\n  b\nI")
        edited = "H\n  a\n  b\n  c\nI"
        assert "may still be adding" in (await failure(second, edited)).message
        heading = system.notes.titled("H")[0].id
        assert counts(await second.call("remnote_import", parent=heading, content="b")) == (0, 1)
        assert counts(await merge(second, "unrelated")) == (1, 0)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(merge, second, edited)
            await trio.sleep(1)
            running.heal()
        assert titles_under(system, heading) == ["a", "b", "c"]
        assert sorted(titles_under(system, "home")) == ["H", "I", "unrelated"]


async def test_racing_imports_take_turns(autojump_clock):
    async with home(windows=3, note_cost=0.002) as system:
        async with trio.open_nursery() as nursery:
            for window, content in zip(system.windows, [COURSE, COURSE, COURSE[:500]], strict=True):
                nursery.start_soon(merge, window, content.rpartition("\n")[0])
        assert system.notes.outline("home") == COURSE


async def test_an_import_gives_up_on_one_that_takes_long(autojump_clock):
    async with home(windows=2, note_cost=0.03) as system, trio.open_nursery() as nursery:
        other = system.notes.add("Other").id
        nursery.start_soon(merge, system.windows[0], "x\n" * 800)
        await trio.sleep(1)
        error = await error_of(system.windows[1], "remnote_import", parent=other, content="y")
        assert (error.failure, error.message[:14]) == ("not sent", "Another import")


async def test_a_comparison_that_outlasts_the_call_names_the_way_on(autojump_clock):
    content = "".join(f"- T{i}\n  - x\n" for i in range(60))
    async with home() as system:
        await merge(system, content)
        system.fault(t.Latency(3))
        assert "trio-bridge import" in (await failure(system, content)).message


async def test_a_long_import_answers_in_time_and_goes_on(autojump_clock):
    content = "".join(f"- T{i}\n" + "  - x\n" * 49 for i in range(40))
    async with home(note_cost=0.03) as system:
        results = []
        while not results or "remaining" in results[-1]:
            start = trio.current_time()
            results.append(await merge(system, content))
            assert trio.current_time() - start < 50
        assert "Repeat" in results[0]["next"]
        assert sum(counts(results[0])) + results[0]["remaining"] == 2000
        assert len({result["entry"] for result in results}) == 1
        assert system.notes.outline("home") == content


async def test_a_failed_reading_back_does_not_fail_the_import(autojump_clock):
    async with home() as system:
        system.fault(t.ReplyLost(action="list_children", nth=2))
        result = await merge(system, "a")
        assert result["added"] == 1
        assert "read back" in result["warnings"][0]


@pytest.mark.parametrize("version", ["original", "0.5.0", "0.6.0", *list(DIALECTS.values())[1:]])
async def test_an_export_imports_back_and_adds_nothing(autojump_clock, version):
    texts = ["a == b", "# of beds", "1. first", "- dash", "two\nlines", "{{x}}", "#[[x]]", "```"]
    async with t.open_system(t.SimulatedPlugin(version)) as system:
        for text in [*texts, "---", "<!-- no", "twice", "twice"]:
            system.notes.add(text, "astronomy")
        system.notes.add("why >> not", "astronomy", back="a :: b")
        if version != "0.6.0":  # Which finds a note's id by its text.
            system.notes.add("child", system.notes.add("", "astronomy").id)
        for root in ("astronomy", "kitchen", "inbox", "trips"):
            made = await system.owner.bridge.notes.read(
                lambda session, root=root: export(session, root), no_progress
            )
            result = await system.call("remnote_import", parent=root, content=made["markdown"])
            assert counts(result) == (0, made["markdown"].count("\n"))
            assert "exceptions" not in result


outlines = st.lists(
    st.tuples(st.integers(0, 2), st.sampled_from(["a", "b", "**a**", "a >> 1", "a >> 2", "{{b}}"])),
    min_size=1,
    max_size=14,
)


def written(rows):
    lines, last = [], -1
    for level, text in rows:
        last = min(level, last + 1)
        lines.append(f"{'  ' * last}- {text}\n")
    return "".join(lines)


@settings(max_examples=40, deadline=None)
@given(outlines, st.integers(0, 13), st.sampled_from(["0.14.0", "0.17.0"]))
def test_any_outline_ends_whole_wherever_it_was_cut_short(rows, steps, version):
    content = written(rows)

    async def run():
        async with home(version) as system:
            with system.fault(t.PartlyApplied(steps, action=adding(version))):
                await failure(system, content)
            await rerun(system, system, content)
            assert counts(await merge(system, content)) == (0, len(rows))
            assert system.notes.outline("home") == content.replace("{{b}}", "b").replace("*", "")

    trio.run(run, clock=MockClock(autojump_threshold=0))
