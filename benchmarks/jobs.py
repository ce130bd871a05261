"""Counts the tool calls, characters and RemNote calls of a student's jobs: `make bench`.

They run over stdio, on each plugin. Each job's end state is checked in the simulated plugin's
notes, and a wrong one ends the run.
"""

import json
import re
import statistics
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import click
import psutil
import trio

from benchmarks import surveys
from benchmarks.notes import STATUSES, Student, student
from benchmarks.remnote_calls import RemNoteMeter
from tests.support.processes import open_server, run_command, text_of
from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.testing import SimulatedPlugin

NOTE_COST = 0.002
DEADLINE = 5
READS = 15
PLUGINS = {"Classic plugin 0.17": "0.17.0", "Bundled plugin": "bundled"}
_LINE = re.compile(r"^( *)- (.*) \[(\w+)\]$", re.MULTILINE)


def check(holds, what):
    if not holds:
        raise SystemExit(f"Wrong: {what}")


class Agent:
    """Calls tools, and counts what a model would have to read."""

    def __init__(self, server, plugin, home):
        self.server = server
        self.home = Path(home)
        self.env = {"TRIO_BRIDGE_HOME": home}
        self._remnote = RemNoteMeter(plugin)
        self.rows = []
        self.seconds = 0.0
        self._calls = self._characters = 0

    async def call(self, tool, **arguments):
        started = trio.current_time()
        result = await self.server.call(f"remnote_{tool}", **arguments)
        self.seconds += trio.current_time() - started
        text = text_of(result)
        check(not result.get("isError"), text)
        check(len(text.encode()) <= MAX_RESULT_BYTES, "a result passed the clients' limit")
        self._calls += 1
        self._characters += len(text)
        return text

    async def outline(self, name):
        """Each note's level, text and id."""
        pages = [await self.call("read_outline", remId=name)]
        while cursor := re.search(r"\ncursor: (\S+)\Z", pages[-1]):
            pages.append(await self.call("read_outline", cursor=cursor[1]))
        return [(len(i) // 2, text, rem_id) for i, text, rem_id in _LINE.findall("\n".join(pages))]

    def done(self, job):
        self.rows.append((job, self._calls, self._characters, *self._remnote.lap()))
        self._calls = self._characters = 0


@asynccontextmanager
async def open_agent(plugin):
    with tempfile.TemporaryDirectory() as home:
        async with open_server("--allow-files", home, env={"TRIO_BRIDGE_HOME": home}) as server:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(plugin.run, server.url)
                await plugin.wait_connected()
                yield Agent(server, plugin, home)
                nursery.cancel_scope.cancel()


async def read_course(agent: Agent, s: Student):
    lines = await agent.outline(s.notes.notes[s.course].title)
    shown = "".join(f"{'  ' * level}- {text}\n" for level, text, _ in lines)
    check(shown == s.notes.outline(s.course), "the outline differs from the course")
    ids = [rem_id for _, _, rem_id in lines]
    check(ids == [note.id for _, note in s.notes.descendants(s.course)], "the ids differ")
    agent.done(f"Read a course of {len(ids):,} notes")
    return ids


async def import_lecture(agent: Agent, s: Student):
    for job in ("Import 150 cards, 30 already there", "  the same again"):
        await agent.call("import", parent=s.heading, content="\n".join(s.lecture))
        expected = "".join(f"- {card}\n" for card in s.lecture)
        check(s.notes.outline(s.heading) == expected, "the heading differs from the lecture")
        agent.done(job)


async def create_tagged(agent: Agent, s: Student):
    title, tags = "Questions for Monday", list(s.tags[:2])
    await agent.call("create_note", title=title, tags=tags)
    made = [s.notes.tag_names(note.id) for note in s.notes.titled(title)]
    check(made == [tags], "the note or its tags are wrong")
    check(all(len(s.notes.titled(tag)) == 1 for tag in tags), "a tag was made twice")
    agent.done("A note with two tags by name")


async def tag_many(agent: Agent, s: Student, ids):
    (tag,) = s.notes.titled(s.tags[2])
    before = {note.id for note in s.notes.tagged(tag.id)}
    await agent.call("organize", changes=[{"remIds": ids, "addTags": [tag.title]}], dryRun=False)
    after = {note.id for note in s.notes.tagged(tag.id)}
    check(after == before | set(ids), "other notes were tagged than those asked for")
    agent.done(f"Tag {len(ids)} notes")


async def file_inbox(agent: Agent, s: Student):
    def places():
        return [[note.id for note in s.notes.children(p)] for p in (s.inbox, *s.projects)]

    before, items = places(), await agent.outline("Inbox")
    agent.done(f"Read an inbox of {len(items)}")
    changes = [
        {"remIds": [rem_id for _, text, rem_id in items if name in text], "moveTo": name}
        for name in (s.notes.notes[project].title for project in s.projects)
    ]
    await agent.call("organize", changes=changes)
    check(places() == before, "the preview moved notes")
    applied = json.loads(await agent.call("organize", changes=changes, dryRun=False))
    check(places() == [[], *(change["remIds"] for change in changes)], "the filing is wrong")
    agent.done("  file it under 5 projects (preview, apply)")
    await agent.call("undo", entry=applied["entry"])
    check(places() == before, "undo did not restore the inbox")
    agent.done("  undo that")


async def correct_and_trash(agent: Agent, s: Student):
    def held():
        return [(note.id, note.back, note.practice) for note in s.notes.children(s.inbox)]

    before = held()
    ids = [rem_id for rem_id, _, _ in before]
    edits = [{"remId": rem_id, "back": "Done"} for rem_id in ids]
    trashing = {"changes": [{"remIds": ids, "trash": True}], "dryRun": False}
    for job, tool, arguments, after in [
        ("Edit", "edit", {"edits": edits}, [(rem_id, "Done", True) for rem_id in ids]),
        ("Trash", "organize", trashing, []),
    ]:
        result = json.loads(await agent.call(tool, **arguments))
        check(held() == after, f"{tool} left other notes than those asked for")
        await agent.call("undo", entry=result["entry"])
        check(held() == before, "undo did not restore the inbox")
        agent.done(f"{job} {len(ids)} notes, and undo that")


async def fill_table(agent: Agent, s: Student):
    rows = [
        {
            "title": f"Ledgers, volume {n}",
            "cells": {"Author": f"Clerk {n}", "Year": str(1950 + n), "Status": STATUSES[n % 2]},
        }
        for n in range(40)
    ]
    (table,), notes = s.notes.titled("Literature"), s.notes.notes

    def held(row):
        cells = {notes[column].title: text for column, (text,) in row.values.items()}
        return {
            "title": row.title,
            "cells": cells | {"Status": notes[cells["Status"].target].title},
        }

    for job in ("Add 40 rows of three columns to a table", "  the same again"):
        await agent.call("write_rows", table="Literature", rows=rows)
        check([*map(held, s.notes.tagged(table.id))] == rows, "the table differs from the rows")
        agent.done(job)


async def back_up_and_restore(agent: Agent, s: Student):
    file = agent.home / "course.json"
    ran = await run_command("export", s.course, "-o", file, port=agent.server.port, env=agent.env)
    check(ran.returncode == 0, ran.stderr)
    agent.done("Back the course up, from a shell")
    parent = s.notes.add("Restored").id
    for job in ("  restore it under another note", "  the same again"):
        result = json.loads(await agent.call("import", parent=parent, path=str(file)))
        copies = [s.notes.outline(top.id) for top in s.notes.children(parent)]
        check(copies == [s.notes.outline(s.course)] and "next" not in result, "the copy differs")
        agent.done(job)


async def run_jobs(s: Student, version, note_cost=0.0):
    """Gives each job's figures, and the seconds of the plugin's longest request."""
    started, durations = {}, []

    def observe(event):
        if event.kind == "received":
            started[event.frame.get("id")] = event.time
        elif event.kind == "finished":
            durations.append(event.time - started[event.frame["id"]])

    plugin = SimulatedPlugin(version, s.notes, note_cost=note_cost, observer=observe)
    async with open_agent(plugin) as agent:
        ids = await read_course(agent, s)
        await import_lecture(agent, s)
        for survey in surveys.ON_ANY_PLUGIN + surveys.ONLY_BUNDLED * (version == "bundled"):
            job, right = await survey(agent, s)
            check(right, job)
            agent.done(job)
        await create_tagged(agent, s)
        await tag_many(agent, s, ids[:100])
        await file_inbox(agent, s)
        await fill_table(agent, s)
        if version == "bundled":
            await correct_and_trash(agent, s)
            await back_up_and_restore(agent, s)
    return agent.rows, max(durations)


def peak_megabytes(pid):
    """Only Linux tells this of another process."""
    status = Path(f"/proc/{pid}/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return int(found[1]) / 1024 if found else float("nan")


async def measure_read(s: Student):
    """A read's median seconds, and the server's CPU seconds, peak memory and added memory.

    The seconds include the simulator's, which works harder when requests overlap.
    """
    async with open_agent(SimulatedPlugin(notes=s.notes)) as agent:
        await agent.outline(s.heading)  # The first call pays for imports.
        pid, times, peaks = agent.server.process.pid, [], []
        idle = peak_megabytes(pid)
        server = psutil.Process(pid)
        cpu = sum(server.cpu_times()[:2])
        for _ in range(READS):
            agent.seconds = 0.0
            await read_course(agent, s)
            times.append(agent.seconds)
            peaks.append(peak_megabytes(pid))
        cpu = (sum(server.cpu_times()[:2]) - cpu) / READS
    return statistics.median(times), cpu, peaks[0], peaks[0] - idle


async def report_jobs(make_student=student):
    for name, version in PLUGINS.items():
        rows, _ = await run_jobs(make_student(1000), version)
        click.echo(
            f"{name:<44}{'Tool calls':>10}{'Characters read':>17}{'RemNote calls':>15}"
            f"{'Live seconds':>14}"
        )
        for row in rows:
            click.echo("{:<44}{:>10}{:>17,}{:>15,}{:>14.2f}".format(*row))
        click.echo()


async def report(make_student=student):
    await report_jobs(make_student)
    click.echo(f"{'Reading':<16}{'Seconds':>8}{'Server CPU':>12}{'Peak MB':>10}{'Added MB':>10}")
    small, large = [await measure_read(make_student(size)) for size in (1000, 10_000)]
    growth = [
        big / little if little else float("nan") for little, big in zip(small, large, strict=True)
    ]
    for name, figures in (("1,000 notes", small), ("10,000 notes", large), ("Ratio", growth)):
        click.echo("{:<16}{:>8.3f}{:>12.3f}{:>10.1f}{:>10.1f}".format(name, *figures))

    _, longest = await run_jobs(make_student(10_000), "0.17.0", NOTE_COST)
    click.echo(f"\nLongest request, all jobs on 10,000 notes at 2 ms a note: {longest:.2f} s")
    check(longest < DEADLINE, "a request passed the deadline")


if __name__ == "__main__":
    trio.run(report)
