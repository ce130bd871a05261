"""Fixtures for a whole bridge and plugin on the virtual clock.

pytest loads this module into every suite in the environment. So it imports nothing else until a
fixture is used, adds no option and no autouse fixture, and its hook leaves other tests alone.

A test that asks for a clock of its own keeps it. `notes` is a `KnowledgeBase`, its JSON or a path,
and each test gets a copy. `KnowledgeBase.sample().to_json()` lists the default notes and their ids.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from trio_bridge.testing import KnowledgeBase, SimulatedPlugin, System

_DEFAULTS: dict[str, Any] = {
    "version": "0.17.0",
    "search": "all-words",
    "notes": None,
    "note_cost": 0.0,
    "seed": 0,
    "windows": 1,
    "timeout": 5.0,
    "read_only": False,
}
_CLOCK_ARGUMENT = "_remnote_clock"
_TEST = pytest.StashKey[Callable[..., Any]]()
_SYSTEM: pytest.StashKey[System] = pytest.StashKey()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"remnote({', '.join(_DEFAULTS)}): set up trio-bridge's remnote_bridge fixture"
    )


@pytest.fixture
def remnote_version(request: pytest.FixtureRequest) -> Any:
    """The simulated plugin's version. Parametrise or override it to choose another."""
    return _options(request)["version"]


@pytest.fixture
def remnote_search(request: pytest.FixtureRequest) -> Any:
    """How RemNote searches: "all-words" or "any-word". Parametrise or override it."""
    return _options(request)["search"]


@pytest.fixture
def remnote_notes(request: pytest.FixtureRequest) -> Any:
    """The notes to start from: a KnowledgeBase, its JSON, its file, or None for the sample."""
    return _options(request)["notes"]


@pytest.fixture
def remnote_plugin(
    request: pytest.FixtureRequest, remnote_version: str, remnote_search: Any, remnote_notes: Any
) -> SimulatedPlugin:
    """A simulated RemNote plugin. `remnote_bridge` runs it; alone, it is yours to run."""
    from trio_bridge.testing import SimulatedPlugin

    options = _options(request)
    return SimulatedPlugin(
        remnote_version,
        _own_copy(remnote_notes),
        search=remnote_search,
        seed=options["seed"],
        note_cost=options["note_cost"],
    )


@pytest.fixture
def remnote_bridge(request: pytest.FixtureRequest, remnote_plugin: object) -> Iterator[System]:
    """The real bridge and a simulated plugin, connected in memory on the virtual clock.

    The test fails if it leaves a task running or a request pending.
    """
    item, test = request.node, request.node.obj
    plugins = request.config.pluginmanager.get_plugins()
    if not any(getattr(plugin, "__name__", None) == "pytest_trio.plugin" for plugin in plugins):
        pytest.fail("remnote_bridge needs pytest-trio: pip install pytest-trio", pytrace=False)
    if not inspect.iscoroutinefunction(test):
        pytest.fail(
            "remnote_bridge needs a plain `async def` test. Elsewhere, as under Hypothesis, use "
            "trio_bridge.testing.open_system inside trio.run.",
            pytrace=False,
        )
    if item.get_closest_marker("trio") is None:
        item.add_marker("trio")
    item.stash[_TEST] = test
    item.obj = _checked(test, item)
    yield request.getfixturevalue("_remnote_system")
    item.obj = test


@pytest.fixture
async def _remnote_system(
    request: pytest.FixtureRequest, remnote_plugin: SimulatedPlugin
) -> AsyncIterator[System]:
    from trio_bridge.testing import open_system

    options = _options(request)
    chosen = {name: options[name] for name in ("windows", "seed", "timeout", "read_only")}
    async with open_system(remnote_plugin, **chosen) as system:
        request.node.stash[_SYSTEM] = system
        yield system


# With `wrapper=True`, merely loading this module would stop every suite that has an older pluggy.
@pytest.hookimpl(hookwrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, Any, None]:
    if _TEST not in pyfuncitem.stash:
        yield
        return
    import trio.testing

    # pytest-trio takes its clock from the test's own arguments, so this slips one in.
    own = map(pyfuncitem.funcargs.get, inspect.signature(pyfuncitem.stash[_TEST]).parameters)
    if not any(isinstance(value, trio.abc.Clock) for value in own):
        clock = trio.testing.MockClock(autojump_threshold=0)
        pyfuncitem.obj = functools.partial(pyfuncitem.obj, **{_CLOCK_ARGUMENT: clock})
    outcome = yield
    group = outcome.exception
    if isinstance(group, BaseExceptionGroup) and len(group.exceptions) == 1:
        # Out of pytest-trio's group, pytest reports it as it does any other.
        outcome.force_exception(group.exceptions[0])


def _checked(test: Callable[..., Awaitable[None]], item: pytest.Item) -> Callable[..., Any]:
    """Look for leaks as the test returns, before pytest-trio's `nursery` cancels the evidence."""
    import trio

    from trio_bridge.testing.system import descendants

    @functools.wraps(test)
    async def run(**arguments: Any) -> None:
        __tracebackhide__ = True
        arguments.pop(_CLOCK_ARGUMENT, None)
        system, root = item.stash[_SYSTEM], trio.lowlevel.current_root_task()
        before = set(descendants(root))
        await test(**arguments)
        leaks = await system.leaks()
        strays = set(descendants(root)) - before - set(system.tasks())
        leaks += sorted(f"the task {task.name} is still running" for task in strays)
        if leaks:
            pytest.fail("\n- ".join(["The test left something behind:", *leaks]), pytrace=False)

    return run


def _options(request: pytest.FixtureRequest) -> dict[str, Any]:
    from trio_bridge.testing.aim import suggest

    options = dict(_DEFAULTS)
    for marker in reversed(list(request.node.iter_markers("remnote"))):
        if marker.args:
            pytest.fail('The remnote marker takes keywords, as in version="0.14.0".', pytrace=False)
        for name in marker.kwargs.keys() - options.keys():
            problem = f"The remnote marker has no option {name!r}. {suggest(name, options)}"
            pytest.fail(problem, pytrace=False)
        options.update(marker.kwargs)
    return options


def _own_copy(notes: Any) -> KnowledgeBase | None:
    """A marker's value is shared by many tests, and each must start from the same notes."""
    from trio_bridge.testing import KnowledgeBase

    if isinstance(notes, KnowledgeBase):
        notes = notes.to_json()
    if isinstance(notes, dict):
        return KnowledgeBase.from_json(notes)
    return None if notes is None else KnowledgeBase.load(notes)
