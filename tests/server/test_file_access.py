"""Which files `remnote_import` reads. These run on the real clock, since threads do the reading."""

import os
import warnings
from contextlib import asynccontextmanager

import mcp_types as types
import pytest
import trio
from mcp import Client
from mcp.shared.exceptions import MCPDeprecationWarning

from tests.remnote.jobs.importing.test_merge import home
from tests.server.clients import both_eras
from tests.support.notes import titles_under
from trio_bridge.app import build_toolbox
from trio_bridge.calls import CallError
from trio_bridge.outlines.text_file import MAX_FILE_BYTES
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.settings import Settings


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """Four folders, each with a file whose one line is the folder's name."""
    for name in ("here", "my root", "allowed", "allowed-not"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.txt").write_text(name)
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path


@asynccontextmanager
async def importer(**settings):
    async with home() as system:
        toolbox = build_toolbox(Settings(**settings), system.windows[0].bridge.notes)

        async def run(path, **more):
            try:
                return await toolbox.call(
                    "remnote_import", {"parent": "home", "path": str(path), **more}
                )
            except CallError as error:
                return error.message

        yield system, toolbox, run


@both_eras
@pytest.mark.parametrize(
    ("local", "allow", "readable"),
    [
        (True, True, ["here", "my root", "allowed"]),
        (True, False, ["here", "my root"]),
        (False, True, ["allowed"]),
        (False, False, []),
    ],
)
async def test_only_roots_and_given_folders_are_read(disk, era, local, allow, readable):
    async def roots(context):
        await trio.lowlevel.checkpoint()
        return types.ListRootsResult(roots=[types.Root(uri=(disk / "my root").as_uri())])

    settings = {"local_client": local, "allowed_files": (disk / "allowed",) * allow}
    with warnings.catch_warnings(action="ignore", category=MCPDeprecationWarning):
        async with (
            importer(**settings) as (system, toolbox, _),
            open_mcp_server(toolbox) as server,
            Client(
                server, mode="auto" if era == "modern" else era, list_roots_callback=roots
            ) as client,
        ):
            for name in ("here", "my root", "allowed", "allowed-not"):
                for path in (f"{name}.txt", disk / name / f"{name}.txt", f"../{name}/{name}.txt"):
                    arguments = {"parent": "home", "path": str(path)}
                    result = await client.call_tool("remnote_import", arguments)
                    assert result.is_error == (name not in readable)
                    assert result.is_error == ("--allow-files" in result.content[0].text)
            assert titles_under(system, "home") == readable


@pytest.mark.posix
async def test_links_are_resolved(disk):
    (disk / "alias").symlink_to(disk / "allowed")
    (disk / "allowed/out.txt").symlink_to(disk / "allowed-not/allowed-not.txt")
    (disk / "allowed/away").symlink_to(disk / "allowed-not")
    (disk / "allowed/loop").symlink_to(disk / "allowed/loop")
    async with importer(allowed_files=(disk / "alias",)) as (system, _, run):
        for path in ("out.txt", "away", "away/allowed-not.txt", "loop", "absent.txt", "a\0b"):
            assert isinstance(await run(path), str)
        result = await run(disk / "alias")
        assert system.notes.outline("home") == "- allowed\n  - allowed\n"
        assert "away, loop, out.txt" in result["warnings"][0]


@pytest.mark.posix
async def test_special_and_oversize_files_are_refused_unread(disk):
    os.mkfifo("pipe.md")
    (disk / "here/huge.md").touch()
    os.truncate("huge.md", 1000 * MAX_FILE_BYTES)
    async with importer(local_client=True) as (system, _, run):
        assert "is a pipe" in await run("pipe.md")
        assert "in parts" in await run("huge.md")
        assert "in parts" in await run(".")
        assert "not both" in await run("here.txt", content="x")
        assert titles_under(system, "home") == []


async def test_the_top_of_the_disk_is_no_working_directory(disk, monkeypatch):
    monkeypatch.chdir(disk.anchor)
    async with importer(local_client=True) as (_, _, run):
        assert "may read: none" in await run(disk / "here/here.txt")


async def test_the_tool_takes_columns_and_an_encoding(disk):
    (disk / "here/deck.csv").write_bytes("1;žába;frog\n2;řeka;river\n".encode("cp1250"))
    async with importer(local_client=True) as (system, _, run):
        result = await run("deck.csv", columns="3,2", encoding="cp1250")
        assert (result["format"], result["added"]) == ("csv", 2)
        assert system.notes.outline("home").startswith("- frog >> žába")
