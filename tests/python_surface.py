"""What programs may use from Python: the harness's documented names, and the pytest fixtures."""

import inspect
import re

import trio
import trio.testing

from tests.support.project import ROOT
from trio_bridge import pytest_plugin, testing

# Only the harness makes these, so their constructors are no promise.
NOT_CONSTRUCTED = {"System", "Window", "KnowledgeBase", "Event", "Fault", "Failure", "NoAnswer"}


def python():
    names = {name: _form(name, getattr(testing, name)) for name in sorted(testing.__all__)}
    names |= {f"Failure.{each.name}": each.value for each in testing.Failure}
    return names | trio.run(_members, clock=trio.testing.MockClock(autojump_threshold=0))


def pytest_names():
    fixtures = [name for name in vars(pytest_plugin) if name.startswith("remnote_")]
    return {"fixtures": sorted(fixtures), "marker": pytest_plugin._DEFAULTS}


def documented_members():
    """From the table in docs/harness.md, which names a class and then its members in each row."""
    page = (ROOT / "docs/harness.md").read_text(encoding="utf-8")
    [table] = re.findall(r"^\| Name \| Members \|\n(?:\|.*\n)+", page, re.MULTILINE)
    rows = re.findall(r"^\| `([A-Z]\w+)[^|]*\|(.*)", table, re.MULTILINE)
    members = {owner: re.findall(r"`(?:await )?([a-z_]+)[(`]", text) for owner, text in rows}
    return members | {"injection": ["heal", "fired", "wait_fired"]}  # Given under "Healing".


async def _members():
    """Many are set in `__init__`, so they are looked up on real objects."""
    events = []
    async with testing.open_system(testing.SimulatedPlugin(observer=events.append)) as system:
        objects = {
            "System": system,
            "Window": system.windows[0],
            "CallError": testing.CallError(testing.Failure.REFUSED, "No."),
            "SimulatedPlugin": system.plugin,
            "Event": events[0],
            "KnowledgeBase": system.notes,
            "injection": system.fault(testing.ReplyLost()),
        }
        return {
            f"{owner}.{name}": _form(name, getattr(objects[owner], name))
            for owner, names in documented_members().items()
            for name in names
        }


def _form(name, value):
    """How it is called, without the annotations, which may name private types."""
    if name in NOT_CONSTRUCTED:
        return "class"
    if not callable(value):
        return "value"
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(value).parameters.values()]
    return ("await " if inspect.iscoroutinefunction(value) else "") + str(inspect.Signature(bare))
