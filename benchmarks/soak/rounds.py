"""The rounds of a soak: load, faults and a kill, then a pause to take stock."""

import contextlib
import itertools
import random
import tempfile

import psutil
import trio

from benchmarks.soak import gauges
from benchmarks.soak.agents import FAULT_MESSAGE, Agents, starting_notes
from benchmarks.soak.ledger import Ledger
from tests.support.seats import Seat
from trio_bridge import testing as t
from trio_bridge.testing.installation import NEWEST_VERSION
from trio_bridge.testing.verdict.client import free_port

WINDOWS = 5
AGENTS_A_WINDOW = 4
DEADLINE = 1.5
SETTLE_SECONDS = 60

RARELY = {"probability": 0.0004}


def request_faults(plugin):
    # On the bundled plugin a search that gets no answer waits for a call's whole time limit, by
    # design. That would stall every round, so there only writes go unanswered.
    silent = {"action": "write", "probability": 0.004} if plugin == "bundled" else RARELY
    return (
        t.Latency(0.02, 0.05, probability=0.02),
        t.ReplyDuplicated(probability=0.005),
        t.ReplyReordered(0.1, probability=0.005),
        t.ReplyLate(DEADLINE + 0.5, **RARELY),
        t.AppliedLate(DEADLINE + 0.5, **RARELY),
        t.StillRunning(DEADLINE + 0.5, steps=1, **RARELY),
        t.NeverApplied(**silent),
        t.ReplyLost(**silent),
        t.Malformed(**silent),
        t.WrongId(**silent),
        t.ErrorReply(FAULT_MESSAGE, **RARELY),
    )


def connection_faults(plugin):
    bundled = plugin == "bundled"
    return (
        t.Reset(action="write" if bundled else "create_note", nth=1),
        t.Rival(),
        t.Reload(action="write", nth=1)
        if bundled
        else t.ReplyOnNextConnection(action="append_journal", nth=1),
        t.StopReading(),
        t.CleanClose(),
        t.Sliced(200, 0.001),
        t.HalfOpen(redial=True),
        t.Malformed("bad-utf8", nth=1),
        t.Flapping(0.2),
    )


@contextlib.asynccontextmanager
async def open_soak(seed, plugin):
    with tempfile.TemporaryDirectory() as home:
        env = {"TRIO_BRIDGE_HOME": home}
        seats = [Seat("--timeout", str(DEADLINE), env=env) for _ in range(WINDOWS)]
        soak, port = Soak(seats, seed, plugin), free_port()
        async with trio.open_nursery() as nursery:
            for seat in seats:  # One by one, so that the first is the owner.
                nursery.start_soon(seat.run, port)
                await seat.ready.wait()
            nursery.start_soon(soak.plugin.run, f"ws://127.0.0.1:{port}")
            await soak.settle()
            yield soak
            nursery.cancel_scope.cancel()


class Soak:
    def __init__(self, seats, seed, plugin):
        self._seats = seats
        self._chance = random.Random(seed)
        self._request_faults = request_faults(plugin)
        self._connection_faults = itertools.cycle(connection_faults(plugin))
        self._last_entry = 0
        self._owner = seats[0]
        version = "bundled" if plugin == "bundled" else NEWEST_VERSION
        self.plugin = t.SimulatedPlugin(version, starting_notes(), seed=seed)
        self.ledger = Ledger()
        self.gauges = gauges.Gauges()
        self.agents = Agents(seats, self.ledger, self._chance)
        self.faults = self.owners_killed = self.guests_killed = 0

    def problems(self):
        return [*self.agents.problems, *self.ledger.problems(), *self.gauges.problems()]

    async def run_round(self, seconds, kill_owner):
        until = trio.current_time() + seconds
        injections = [self.plugin.fault(fault) for fault in self._request_faults]
        async with trio.open_nursery() as nursery:
            for seat in self._seats * AGENTS_A_WINDOW:
                nursery.start_soon(self.agents.work, seat, until)
            await trio.sleep(self._chance.uniform(0.05, 0.2) * seconds)
            await (self._kill_owner() if kill_owner else self._kill_guest())
            await trio.sleep_until(until - self._chance.uniform(0.3, 0.5) * seconds)
            with self.plugin.fault(next(self._connection_faults)) as injection:
                await trio.sleep(self._chance.uniform(0.5, DEADLINE + 0.5))
            await trio.sleep_until(until)
            self.plugin.heal()
        self.faults += sum(each.fired for each in [*injections, injection])
        await self._take_stock()

    async def settle(self):
        """Wait until every window sees the plugin and is idle. Gives each one's status."""
        with trio.fail_after(SETTLE_SECONDS):
            while True:
                statuses = [(await seat.call("remnote_status"))[1] for seat in self._seats]
                if all(map(_is_at_rest, statuses)) and not self.plugin.running:
                    return statuses
                await trio.sleep(0.1)

    async def _kill_guest(self):
        await self._chance.choice(self._seats[2:]).kill()
        self.guests_killed += 1

    async def _kill_owner(self):
        # The guest that is to live long must not win the port, so it sleeps through the election.
        keeper = psutil.Process(self._seats[1].server.pid)
        others = [seat for seat in self._seats if seat not in (self._owner, self._seats[1])]
        keeper.suspend()
        try:
            await self._owner.kill()
            with trio.fail_after(SETTLE_SECONDS):
                for seat in itertools.cycle(others):
                    if (await seat.call("remnote_status"))[1]["role"] == "owner":
                        break
        finally:
            keeper.resume()
        self.owners_killed += 1

    async def _take_stock(self):
        for seat, status in zip(self._seats, await self.settle(), strict=True):
            pid = seat.server.pid
            self.gauges.add(status["role"], pid, gauges.read(pid, status["statistics"]["tasks"]))
            if status["role"] == "owner":
                self._owner = seat
        self.ledger.enter(await self._new_entries())
        self.ledger.harvest(self.plugin.notes)
        self.plugin.requests.clear()

    async def _new_entries(self):
        entries, before = [], 2**53
        while before > self._last_entry:
            _, page = await self._seats[-1].call("remnote_history", limit=100, before=before)
            entries += [entry for entry in page["entries"] if entry["entry"] > self._last_entry]
            before = page.get("nextBefore", 0)
        self._last_entry = entries[0]["entry"] if entries else self._last_entry
        return entries


def _is_at_rest(status):
    idle = not status["statistics"]["pending"] and "problem" not in status
    return idle and status["connected"] and status["windows"] == WINDOWS
