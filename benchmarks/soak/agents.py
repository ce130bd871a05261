"""Agents that read and write through the windows, and retry as the errors tell them to."""

import math
from collections import Counter

import trio

from trio_bridge.testing import KnowledgeBase

PARENTS = 40
WRITE_SHARE = 0.1
CANCEL_SHARE = 0.01
# Each agent's pace, which bounds the number of calls in a run.
SECONDS_A_CALL = 0.04
MAX_TRIES = 6
# The slowest honest call is a repeat: a few deadlines, after a wait for its window to restart.
HANG_SECONDS = 30
FAULT_MESSAGE = "Simulated failure"


def starting_notes():
    notes = KnowledgeBase()
    for number in range(PARENTS):
        notes.add(f"Topic {number:02}", id=f"topic{number}", document=True)
        notes.add(f"Fact {number:02} to recall", f"topic{number}", id=f"fact{number}")
    return notes


class Agents:
    def __init__(self, seats, ledger, chance):
        self.outcomes = Counter()
        self.longest = 0.0
        self.problems = []
        self._seats = seats
        self._ledger = ledger
        self._chance = chance

    async def work(self, seat, until):
        """Be one agent. A write under way at `until` is seen to its end."""
        while (started := trio.current_time()) < until:
            await (self._write if self._chance.random() < WRITE_SHARE else self._read)(seat)
            await trio.sleep_until(started + SECONDS_A_CALL)

    async def _read(self, seat):
        number = self._chance.randrange(PARENTS)
        fact, topic = f"Fact {number:02}", f"topic{number}"
        [(tool, arguments)] = self._chance.choices(
            [
                ("remnote_search", {"query": fact}),
                ("remnote_read_note", {"remId": f"fact{number}"}),
                ("remnote_list_children", {"parentRemId": topic, "limit": 5}),
                ("remnote_read_outline", {"remId": topic}),
            ],
            weights=(3, 4, 2, 1),
        )
        outcome, result = await self._call(seat, tool, arguments)
        if outcome == "done" and fact not in str(result):
            self.problems.append(f"wrong answer: {tool} {arguments} gave {result!s:.200}")

    async def _write(self, seat):
        mark, topic = self._ledger.new_mark(), f"topic{self._chance.randrange(PARENTS)}"
        tool, arguments = self._chance.choice(
            [
                ("remnote_create_note", {"title": mark, "parentId": topic, "tags": ["soaked"]}),
                ("remnote_update_note", {"remId": topic, "appendContent": mark}),
                ("remnote_create_note", {"title": mark}),
                ("remnote_append_journal", {"content": mark, "timestamp": False}),
            ]
        )
        told = self._ledger.told[mark]
        while "done" not in told and told.count("unknown") < 2 and len(told) < MAX_TRIES:
            told.append((await self._call(seat, tool, arguments))[0])
            seat = self._chance.choice(self._seats)  # A repeat may come from any window.

    async def _call(self, seat, tool, arguments):
        impatient = self._chance.random() < CANCEL_SHARE
        cancel_after = self._chance.uniform(0, 0.02) if impatient else math.inf
        started, outcome, result = trio.current_time(), "hung", None
        with trio.move_on_after(HANG_SECONDS):
            outcome, result = await seat.call(tool, cancel_after, **arguments)
        self.outcomes[outcome] += 1
        self.longest = max(self.longest, trio.current_time() - started)
        if outcome == "hung":
            self.problems.append(f"hung: {tool} {arguments} took over {HANG_SECONDS} s")
        elif outcome != "done" and _is_unexpected(outcome, result or ""):
            self.problems.append(f"failed: {tool} {arguments} gave {result:.300}")
        return outcome, result


def _is_unexpected(outcome, error):
    """No fault excuses a bug, and only the plugin's own error excuses a refusal."""
    return "met a bug" in error or (outcome == "refused" and FAULT_MESSAGE not in error)
