"""What was written against the latest release, or stored by it, still works: `make upgrade`.

It runs the release's own code, so it needs a clone with its history.
"""

import json
import re

import pytest
import trio

from tests.support import release
from tests.support.processes import COMMAND, open_server, text_of
from tests.support.project import ROOT
from trio_bridge.testing import SimulatedPlugin
from trio_bridge.testing.verdict.client import free_port


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return release.unpack(tmp_path_factory.mktemp("release"))


@pytest.fixture
def old(tree):
    return release.command_of(tree)


async def done(server, tool, **arguments):
    result = await server.call(tool, **arguments)
    assert not result.get("isError"), text_of(result)
    return result["structuredContent"]


async def attach(nursery, server):
    plugin = SimulatedPlugin()
    await nursery.start(plugin.run, server.url)
    await plugin.wait_connected()
    return plugin


def missing(old, new, path=""):
    """What the old surface has and the new one lacks or has changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        if "inputSchema" in path:  # Of an argument's demands there may be fewer, never more.
            yield from missing(new.get("required", []), old.get("required", []), f"{path} needs")
            old = {name: value for name, value in old.items() if name != "required"}
        for name, value in old.items():
            yield from missing(value, new.get(name), f"{path}/{name}")
    elif isinstance(old, list) and isinstance(new, list | dict):
        yield from (f"{path}: {each}" for each in old if each not in new)
    elif old != new:
        yield f"{path}: {old} is now {new}"


def test_the_surface_has_only_grown(tree):
    old, new = (
        json.loads((root / "tests/surface.json").read_text(encoding="utf-8"))
        for root in (tree, ROOT)
    )
    assert list(missing(old, new)) == []


async def test_what_the_release_wrote_can_be_undone(old, nursery):
    async with open_server(command=old) as server:
        plugin = await attach(nursery, server)
        await done(server, "remnote_update_note", remId="astronomy", addTags=["sky"])
    assert "sky" in plugin.notes.tag_names("astronomy")
    async with open_server(port=server.port) as server:
        [entry] = (await done(server, "remnote_history"))["entries"]
        await done(server, "remnote_undo", entry=entry["entry"])
    assert "sky" not in plugin.notes.tag_names("astronomy")


@pytest.mark.parametrize("old_owns", [True, False])
async def test_a_window_of_the_release_reads_on_and_asks_for_an_upgrade(old, old_owns, nursery):
    first, second = (old, COMMAND) if old_owns else (COMMAND, old)
    async with open_server(command=first) as owner:
        plugin = await attach(nursery, owner)
        async with open_server(command=second, port=owner.port) as guest:
            older, newer = (owner, guest) if old_owns else (guest, owner)
            await done(older, "remnote_create_note", title="First")
            await done(newer, "remnote_create_note", title="Second")
            assert len((await done(newer, "remnote_history"))["entries"]) == 2
            assert (await done(older, "remnote_search", query="Second"))["results"]
            refusal = text_of(await older.call("remnote_create_note", title="Third"))
            assert refusal.startswith("not sent") and "Upgrade" in refusal
            assert not plugin.notes.titled("Third")


async def test_the_secret_of_the_release_still_guards_the_port(old, nursery):
    port = free_port()
    printed = await trio.run_process([*old, "pair", f"--ws-port={port}"], capture_stdout=True)
    [paired_url] = set(re.findall(r"ws://\S+", printed.stdout.decode()))
    async with open_server(port=port) as server:
        stranger, plugin = SimulatedPlugin(), SimulatedPlugin()
        await nursery.start(stranger.run, server.url)
        await nursery.start(plugin.run, paired_url)
        await done(server, "remnote_create_note", title="Paired")
    assert plugin.notes.titled("Paired") and stranger.requests == []
