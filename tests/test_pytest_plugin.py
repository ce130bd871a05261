"""The pytest plugin as its users meet it: in a suite of their own, in a fresh process."""

import re
import subprocess
import sys

import pytest

from trio_bridge.testing import KnowledgeBase

pytest_plugins = ["pytester"]

SUITE = """
import pytest, trio
from trio_bridge.testing import ReplyLost

async def test_virtual_time(remnote_bridge):
    await trio.sleep(86_400)
    assert (await remnote_bridge.call("remnote_status"))["connected"]

async def test_own_clock(remnote_bridge, mock_clock):
    assert trio.lowlevel.current_clock() is mock_clock

@pytest.fixture
async def written(remnote_bridge):
    return await remnote_bridge.call("remnote_create_note", title="Made")

class TestMethods:
    @pytest.mark.trio
    async def test_through_a_fixture(self, written):
        await trio.sleep(86_400)
        assert written["remId"]

async def test_leaked_task(remnote_bridge, nursery):
    nursery.start_soon(trio.sleep_forever)

async def test_pending_request(remnote_bridge, nursery):
    lost = remnote_bridge.fault(ReplyLost())
    nursery.start_soon(lambda: remnote_bridge.call("remnote_search", query="x"))
    await lost.wait_fired()

async def test_own_failure(remnote_bridge):
    assert 1 == 2

def test_not_async(remnote_bridge):
    pass

@pytest.mark.remnote(verison="0.8.0")
async def test_misspelt(remnote_bridge):
    pass
"""


def run(pytester, *flags):
    return pytester.runpytest_subprocess("-v", "--strict-markers", *flags, timeout=120)


def test_a_users_suite(pytester):
    pytester.makepyfile(SUITE)
    result = run(pytester)
    output = result.stdout.str()
    assert dict(re.findall(r"::test_(\w+) ([A-Z]+) ", output)) == {
        **dict.fromkeys(["virtual_time", "own_clock", "through_a_fixture"], "PASSED"),
        **dict.fromkeys(["leaked_task", "pending_request", "own_failure"], "FAILED"),
        **dict.fromkeys(["not_async", "misspelt"], "ERROR"),
    }
    for complaint in (
        "the task trio.sleep_forever is still running",
        "a call of remnote_search is still in flight",
        "1 pending request(s)",
        "assert 1 == 2",
        "needs a plain `async def` test",
        "Did you mean 'version'?",
    ):
        assert complaint in output


def test_without_pytest_trio_only_its_users_fail(pytester):
    pytester.makepyfile(
        """
        async def test_user(remnote_bridge): pass
        def test_bystander(): pass
        def test_plugin_alone(remnote_plugin): assert remnote_plugin.notes.titled("Inbox")
        """
    )
    result = run(pytester, "-p", "no:trio")
    result.assert_outcomes(passed=2, errors=1)
    assert "pip install pytest-trio" in result.stdout.str()


def test_a_suite_with_the_same_names_is_left_alone(pytester):
    pytester.makepyfile(
        """
        import sys, pytest

        @pytest.fixture
        def remnote_bridge(): return "mine"

        def test_it(remnote_bridge):
            assert remnote_bridge == "mine"
            assert "trio_bridge.pytest_plugin" in sys.modules
            assert "trio_bridge.testing" not in sys.modules
        """
    )
    run(pytester).assert_outcomes(passed=1)


def test_what_is_imported_and_when():
    code = """
import sys, pytest
before = set(sys.modules)
import trio_bridge.pytest_plugin
assert set(sys.modules) - before == {"trio_bridge", "trio_bridge.pytest_plugin"}

import trio, trio_bridge.testing
async def main():
    async with trio_bridge.testing.open_system() as system:
        await system.call("remnote_status")
trio.run(main)
assert "mcp" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


NOTES = KnowledgeBase()
NOTES.add("Only", id="only")


@pytest.mark.remnote(version="0.8.0", search="any-word", windows=2)
class TestChoosing:
    @pytest.mark.remnote(version="0.14.0", timeout=2)
    async def test_the_closest_marker_wins(self, remnote_bridge):
        plugin, windows = remnote_bridge.plugin, remnote_bridge.windows
        assert (plugin.version, plugin.model.search) == ("0.14.0", "any-word")
        assert [window.link.timeout for window in windows] == [2, 2]

    @pytest.mark.parametrize("remnote_version", ["0.5.0", "0.16.0"])
    async def test_parametrising_beats_a_marker(self, remnote_bridge, remnote_version):
        assert (await remnote_bridge.owner.link.attach()).info.version == remnote_version

    @pytest.mark.parametrize("remnote_notes", [NOTES, NOTES, NOTES.to_json()])
    def test_each_test_gets_its_own_notes(self, remnote_plugin):
        assert list(remnote_plugin.notes.notes) == ["only"]
        remnote_plugin.notes.add("More")
