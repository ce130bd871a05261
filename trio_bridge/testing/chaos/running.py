"""Runs one schedule: the jobs among the faults, then the healing, then the checks."""

import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import trio

from trio_bridge.testing.chaos import checking
from trio_bridge.testing.chaos.agents import Agent
from trio_bridge.testing.chaos.at_rest import Inspector
from trio_bridge.testing.chaos.bundled_checks import CallWatch
from trio_bridge.testing.chaos.desktop import Desktop
from trio_bridge.testing.chaos.drafting import starting_notes
from trio_bridge.testing.chaos.history import History, Remark
from trio_bridge.testing.chaos.journalling import JournalWatch
from trio_bridge.testing.chaos.schedule import Schedule, Strike
from trio_bridge.testing.chaos.seeding import JumpingClock, run_seeded
from trio_bridge.testing.chaos.taps import tap_log
from trio_bridge.testing.chaos.workload import last_jobs
from trio_bridge.testing.events import Event
from trio_bridge.testing.plugin import SimulatedPlugin
from trio_bridge.testing.system import System, descendants, open_system

# Longer than any fault holds up a request, and than the bridge takes to drop a dead socket.
SETTLING_SECONDS = 30
# For the calls before healing, and again for those after.
PATIENCE = 1000
MAX_RUN_SECONDS = 3000


def run(schedule: Schedule) -> History:
    """The history of a run, with every violation of an invariant that it shows."""
    history = History(schedule, starting_notes(schedule))
    try:
        with tap_log(history):
            run_seeded(schedule.seed, partial(_main, history))
    except Exception as error:  # noqa: BLE001 - a crash is a finding like any other
        history.violate("bugs", "".join(traceback.format_exception(error)).rstrip())
    else:
        checking.check(history)
    return history


async def _main(history: History, clock: JumpingClock) -> None:
    schedule = history.schedule
    plugin = SimulatedPlugin(
        schedule.version,
        history.notes,
        search=schedule.search,
        seed=schedule.seed,
        note_cost=schedule.note_cost,
        observer=history.add,
    )
    plugin.settings.accept_replace_operation = True
    history.other_notes = plugin.other_notes
    with trio.fail_after(MAX_RUN_SECONDS):
        async with open_system(plugin, windows=schedule.windows, seed=schedule.seed) as system:
            system.journal_cost = schedule.journal_cost
            if schedule.plugin_buffer:
                system.machine.limit_plugin_buffer(schedule.plugin_buffer)
            desktop = Desktop(system, history)
            _watch(system, desktop, history, clock)
            agents = [Agent(job, desktop, history) for job in schedule.jobs]
            tasks = _tasks_of_bridges()
            with _patience(history):
                await _storm(system, agents, schedule)
            await _heal(system, desktop, history)
            with _patience(history):
                await _call_after_healing(agents, desktop, history)
            await _check_calm(system, history, clock, tasks)
            plugin.observer = None


def _watch(system: System, desktop: Desktop, history: History, clock: JumpingClock) -> None:
    journal, calls = JournalWatch(history), CallWatch(history)

    def observe(event: Event) -> None:
        history.add(event)
        journal.observe(event)
        calls.observe(event)
        desktop.look()

    system.plugin.observer = observe
    system.plugin.calls.on_call, system.plugin.calls.on_applied = calls.made, calls.applied
    system.disk.on_commit, system.disk.on_failure = journal.committed, journal.failed
    clock.at_rest = Inspector(desktop, history).inspect


@contextmanager
def _patience(history: History) -> Iterator[None]:
    """Cut off calls that hang, so that the run can go on to its checks, which name them."""
    with trio.move_on_after(PATIENCE) as scope:
        yield
    if scope.cancelled_caught:
        history.violate("calls", f"the agents were still waiting after {PATIENCE:,} s")


async def _storm(system: System, agents: list[Agent], schedule: Schedule) -> None:
    async def inject(strike: Strike) -> None:
        await trio.sleep(strike.at)
        with system.fault(strike.fault):
            await trio.sleep(strike.lasts)

    async with trio.open_nursery() as strikes:
        for strike in schedule.strikes:
            strikes.start_soon(inject, strike)
        async with trio.open_nursery() as nursery:
            for agent in agents:
                nursery.start_soon(agent.work)
        # A fault that needs no request may come later, when the link is idle.
        idle = (strike.at for strike in schedule.strikes if not strike.fault.waits_for_request)
        await trio.sleep_until(max(idle, default=0) + 0.001)
        strikes.cancel_scope.cancel()


async def _heal(system: System, desktop: Desktop, history: History) -> None:
    history.add(Remark("healing"))
    await trio.sleep(SETTLING_SECONDS)
    for place in range(history.schedule.windows):
        await desktop.window(place)
    swapped = history.schedule.bundled and system.plugin.version != history.schedule.version
    # It backs off for half a minute, and old versions give up.
    if swapped or not system.plugin.connected:
        system.plugin.reconnect()
    await trio.sleep(SETTLING_SECONDS)
    history.minor_after_healing = system.plugin.model.version.minor


async def _call_after_healing(agents: list[Agent], desktop: Desktop, history: History) -> None:
    """Repeat each write that is not done, and make a new call in every window."""
    everyone = [agent for first in agents for agent in first.chain()]
    for agent in everyone:
        if agent.job.writes and not agent.done:
            await agent.call_after_healing()
    async with trio.open_nursery() as nursery:
        for job in last_jobs(history.schedule.windows):
            nursery.start_soon(Agent(job, desktop, history).call_after_healing)


def _tasks_of_bridges() -> Counter[str]:
    """By name. The harness's own are left out, since the plugin may still be at a request."""
    names = (task.name for task in descendants(trio.lowlevel.current_root_task()))
    return Counter(name for name in names if not name.startswith("trio_bridge.testing."))


async def _check_calm(
    system: System, history: History, clock: JumpingClock, tasks_at_first: Counter[str]
) -> None:
    with clock.held():
        leaks = await system.leaks()
    for name, count in (_tasks_of_bridges() - tasks_at_first).items():
        leaks.append(f"{count} more task(s) named {name} than before the faults")
    if system.machine.open_streams != 2 * len(system.windows):
        # Two ends for each guest, and two for the plugin.
        leaks.append(f"{system.machine.open_streams} streams for {len(system.windows)} windows")
    served = (await system.owner.link.status()).windows if system.owner else 0
    if served != len(system.windows):
        history.violate("owner", f"after healing, an owner serves {served} of the windows, not all")
    for leak in sorted(leaks):
        history.violate("leaks", leak)
