"""Finds the longest time for which each job keeps the event loop to itself: `make bench`.

While one task runs, every other call waits, and so does every window that relays through this one.
Times are the thread's CPU time, so a busy machine does not count, and nor does the simulated
plugin's own work. Give words to run only the jobs whose names hold one of them.
"""

import contextlib
import gc
import sys
import time

import click
import trio
import trio.testing

from benchmarks.jobs import check
from benchmarks.notes import student
from trio_bridge.calls import no_progress
from trio_bridge.remnote.change_detection import Observer, of_note
from trio_bridge.remnote.jobs.export import export
from trio_bridge.testing import CallError, KnowledgeBase, SimulatedPlugin, open_system

MAX_HOLD_SECONDS = 0.5
_SIMULATOR = ("trio_bridge.testing.worker", "trio_bridge.testing.client")


class Holds(trio.abc.Instrument):
    def __init__(self):
        self.longest = 0.0
        self._started = time.thread_time()

    def before_task_step(self, task):
        self._started = time.thread_time()

    def after_task_step(self, task):
        if not task.name.startswith(_SIMULATOR):
            self.longest = max(self.longest, time.thread_time() - self._started)


def notes_of(outline=""):
    """Under `root`, a note for each line, nested by two spaces a level."""
    notes, path = KnowledgeBase(), ["root"]
    notes.add("Root", id="root")
    for line in outline.splitlines():
        level = (len(line) - len(line.lstrip())) // 2
        front, _, back = line.strip().partition(" >> ")
        path[level + 1 :] = [notes.add(front, path[level], back=back or None).id]
    return notes


def lines(pattern, count):
    return "\n".join(pattern.format(n=n, m=n % 7) for n in range(count))


def calling(tool, **arguments):
    return lambda system: system.call(f"remnote_{tool}", **arguments)


def importing(content, there=""):
    return notes_of(there), calling("import", parent="root", content=content)


def exporting(rem_id):
    return lambda system: system.owner.bridge.notes.read(lambda s: export(s, rem_id), no_progress)


def on_course(job):
    s = student(10_000)
    return s.notes, job(s)


def filing():
    notes = notes_of(lines("Item {n}", 9000))
    ids = [note.id for note in notes.children("root")][::9]
    change = {"remIds": ids, "moveTo": notes.add("Project").id, "addTags": ["filed"]}

    async def job(system):
        await system.call("remnote_organize", changes=[change])
        done = await system.call("remnote_organize", changes=[change], dryRun=False)
        await system.call("remnote_undo", entry=done["entry"])
        await system.call("remnote_history")

    return notes, job


def syncing():
    async def job(system):
        await system.call("remnote_import", parent="root", content=lines("Term {n} >> {m}", 2000))
        revised = lines("The term {n} >> {n}", 2000)
        await system.call("remnote_import", parent="root", content=revised, sync=True, dryRun=True)

    return notes_of(), job, "bundled"


def replacing():
    async def job(system):
        system.plugin.settings.accept_replace_operation = True
        done = await system.call("remnote_replace_children", parentRemId="root", content="New")
        await system.call("remnote_undo", entry=done["entry"])

    return notes_of(lines("Topic {n}" + "\n  Point >> {m}" * 99, 100)), job


def appending(content, version="0.17.0"):
    return notes_of(), calling("update_note", remId="root", appendContent=content), version


def refused(content):
    async def job(system):
        with contextlib.suppress(CallError):
            await system.call("remnote_import", parent="root", content=content, dryRun=True)

    return notes_of(), job


CARDS = "What is **term {n}**? >> See [[Root]] for it"
JOBS = {
    # Ten times the usual size, or the most that a call takes.
    "Outline 10,000 notes": lambda: on_course(lambda s: calling("read_outline", remId=s.course)),
    "Read 10,000 notes": lambda: on_course(
        lambda s: calling("read_note", remId=s.course, contentMode="structured", childLimit=500)
    ),
    "Find in 10,000 notes": lambda: on_course(
        lambda s: calling("find", words="salt", within=s.course)
    ),
    "Search 10,000 notes": lambda: on_course(
        lambda s: calling("search", query="in", limit=150, contentMode="structured", depth=10)
    ),
    "Export 10,000 notes": lambda: on_course(lambda s: exporting(s.course)),
    "Poll 10,000 notes": lambda: on_course(
        lambda s: (
            lambda system: Observer(system.owner.bridge.notes, of_note, s.course).has_changed()
        )
    ),
    "Import 1,500 cards": lambda: importing(lines(CARDS, 1500), lines(CARDS, 300)),
    "File, tag and undo 1,000 of 9,000": filing,
    "Replace 10,000 notes, and undo": replacing,
    # The worst shapes.
    "Import 3,000 headings of one name again": lambda: importing(
        *[lines("Example\n  Point {n}", 3000)] * 2
    ),
    "Import 3,000 such headings, all changed": lambda: importing(
        lines("Example\n  Point {m}\n  New {n}", 3000), lines("Example\n  Point {m}", 3000)
    ),
    "Import 3,000 such headings, nested": lambda: importing(
        lines("Example\n  Case\n    New {n}", 3000), lines("Example\n  Case\n    Old {n}", 3000)
    ),
    "Import 3,000 headings of one front": lambda: importing(
        lines("Q >> new {n}\n  Point {n}", 3000), lines("Q >> old {n}\n  Point {m}", 3000)
    ),
    "Import 1 heading onto 10,000 namesakes": lambda: importing(
        "Example\n" + lines("  New {n}", 5000), lines("Example\n  Old {n}", 10_000)
    ),
    "Import 20,000 cards onto 20,000 others": lambda: importing(
        lines(CARDS, 20_000), lines("Another {n} >> card", 20_000)
    ),
    "Import 20,000 equal lines": lambda: importing(lines("Same", 20_000), lines("Same", 9000)),
    "Import a chain 990 deep": lambda: importing(
        *["\n".join("  " * n + "Deeper" for n in range(990))] * 2
    ),
    "Import 1 MB of marks in one line": lambda: refused("[[a]] {{b}} *c* `d` " * 49_000),
    "Import 999,000 empty lines": lambda: refused("\n" * 999_000 + "a"),
    "Append 50,000 lines on plugin 0.8": lambda: appending(lines("Line {n}", 50_000), "0.8.0"),
    "Append 50,000 lines": lambda: appending(lines("*{n}* >> `a`", 50_000)),
    "Outline a chain 3,000 deep": lambda: (
        notes_of("\n".join("  " * n + "Deeper" for n in range(3000))),
        calling("read_outline", remId="root"),
    ),
    "Find in 100 notes of 100 kB": lambda: (
        notes_of(lines("*a* [[b]] " * 10_000, 100)),
        calling("find", words="c", within="root"),
    ),
    "Export 20,000 siblings on plugin 0.15": lambda: (
        notes_of(lines(CARDS, 20_000)),
        exporting("root"),
        "0.15.0",
    ),
    "Find in 20,000 siblings on plugin 0.15": lambda: (
        notes_of(lines(CARDS, 20_000)),
        calling("find", words="term", within="root"),
        "0.15.0",
    ),
    "Outline 50,000 notes, bundled": lambda: (
        (s := student(50_000)).notes,
        calling("read_outline", remId=s.course),
        "bundled",
    ),
    "Find in 50,000 notes, bundled": lambda: (
        (s := student(50_000)).notes,
        calling("find", words="salt", within=s.course),
        "bundled",
    ),
    "List 20,000 siblings, bundled": lambda: (
        notes_of(lines(CARDS, 20_000)),
        calling("list_children", parentRemId="root"),
        "bundled",
    ),
    "Preview a sync that rewrites 2,000 cards": syncing,
    "Export 20,000 siblings, bundled": lambda: (
        notes_of(lines(CARDS, 20_000)),
        exporting("root"),
        "bundled",
    ),
}


async def longest_hold(notes, job, version="0.17.0"):
    # A cost too small to matter keeps the simulator from taking a turn for each note.
    async with open_system(SimulatedPlugin(version, notes, call_cost=1e-9)) as system:
        await system.call("remnote_status")
        gc.collect()
        gc.freeze()  # Or the bridge would pay for collections among the simulator's notes.
        trio.lowlevel.add_instrument(holds := Holds())
        await job(system)
        await trio.lowlevel.checkpoint()
        gc.unfreeze()
        return holds.longest


def report(words):
    click.echo(f"{'Job':<44}{'Longest hold':>13}")
    longest = 0.0
    for name, make in JOBS.items():
        if not words or any(word in name for word in words):
            clock = trio.testing.MockClock(autojump_threshold=0)
            hold = trio.run(longest_hold, *make(), clock=clock)
            click.echo(f"{name:<44}{hold:>11.2f} s")
            longest = max(longest, hold)
    check(longest <= MAX_HOLD_SECONDS, f"a job held the event loop for {longest:.2f} s")


if __name__ == "__main__":
    report(sys.argv[1:])
