"""Files of every format, through the command and a real server, into the simulator."""

import json

import pytest
import trio

from tests.remnote.jobs.importing.test_merge import home
from tests.support.processes import open_server, run_command, text_of
from tests.transports.clients import StreamableClient
from tests.transports.servers import Servers
from tests.transports.wires import SocketWire
from trio_bridge.app import build_toolbox
from trio_bridge.settings import Settings
from trio_bridge.testing import SimulatedPlugin

SAVINGS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "wide": lambda text: text.encode("utf-16"),
}


def notes_under(plugin, rem_id, free):
    return comparable([[d, n.title, n.back] for d, n in plugin.notes.descendants(rem_id)], free)


def comparable(notes, free):
    if free == "spaces":
        return [[depth, front.replace(" ", ""), back] for depth, front, back in notes]
    return [note[1:] for note in notes] if free == "depth" else notes


async def test_the_sample_of_each_kind_as_people_save_it(cli, port, nursery, shared, tmp_path):
    cases = shared / "imports/cases"
    plugin = SimulatedPlugin()
    found, wanted = {}, {}
    async with open_server("--timeout", "30", port=port) as server:
        nursery.start_soon(plugin.run, server.url)
        await server.call("remnote_read_note", remId="inbox")
        for name, case in json.loads((cases / "expected.json").read_bytes()).items():
            data, path = (cases / name).read_bytes(), tmp_path / name
            flags = ["--format", case["format"]] if "format" in case else []
            for saving, save in SAVINGS.items():
                path.write_bytes(data if name.endswith(".apkg") else save(data.decode()))
                parent = plugin.notes.add(f"{name} {saving}", "inbox").id
                tops = plugin.notes.child_count(None)
                arguments = ("import", str(path), "--parent", parent, *flags)
                code, _, err = await trio.to_thread.run_sync(cli, *arguments)
                stubs = plugin.notes.child_count(None) - tops
                found[name, saving] = (
                    code,
                    err,
                    stubs,
                    notes_under(plugin, parent, case.get("free")),
                )
                wanted[name, saving] = 0, "", 0, comparable(case["notes"], case.get("free"))
    assert found == wanted


@pytest.mark.parametrize("version", ["0.14.2", "bundled"])
async def test_the_tool_imports_the_sample_of_each_kind_once(shared, version):
    cases = shared / "imports/cases"
    expected = json.loads((cases / "expected.json").read_bytes())
    assert len(expected) == 23
    async with home(version) as system:
        toolbox = build_toolbox(Settings(allowed_files=(cases,)), system.windows[0].bridge.notes)
        for name, case in expected.items():
            parent = system.notes.add(name, "home").id
            arguments = {"parent": parent, "path": name, "format": case.get("format")}
            result = await toolbox.call("remnote_import", arguments)
            again = await toolbox.call("remnote_import", arguments | {"dryRun": True})
            assert ("exceptions" in result, again["wouldAdd"]) == (False, 0), name
            notes, free = case["notes"], case.get("free")
            if version == "bundled":  # It makes real formulas, which have no dollar signs.
                notes = [[depth, front.replace("$", ""), back] for depth, front, back in notes]
            assert notes_under(system.plugin, parent, free) == comparable(notes, free), name
        assert system.notes.child_count(None) == 1


async def test_a_server_and_a_shell_read_files_where_they_may(port, nursery, tmp_path, monkeypatch):
    for name in ("here", "a,b", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "deck.tsv").write_text(f"{name}\tback\n")
    monkeypatch.chdir(tmp_path / "here")
    plugin = SimulatedPlugin()
    flags = ("--timeout", "30", "--allow-files", str(tmp_path / "a,b"))
    async with open_server(*flags, port=port) as server:
        nursery.start_soon(plugin.run, server.url)
        parent = plugin.notes.add("Deck", "inbox").id
        for path in ("deck.tsv", "../a,b/deck.tsv"):
            await server.call("remnote_import", parent=parent, path=path)
        arguments = json.dumps({"parent": parent, "path": "../other/deck.tsv"})
        done = await run_command("call", "remnote_import", arguments, port=port)
        assert (done.returncode, "--allow-files" in done.stderr) == (3, True)
        assert plugin.notes.outline(parent) == "- here >> back\n- a,b >> back\n"

        arguments = ("import", "-", "--parent", parent, "--dry-run")
        done = await run_command(*arguments, port=port, stdin=b"here >> back\nnew")
        assert done.stdout.endswith("\nRead as outline.\n")
        assert "To add under Deck:\n  - new\nIn the notes but not in the file" in done.stdout
        assert "Deck > a,b >> back" in done.stdout


@pytest.mark.parametrize("allow", [False, True])
async def test_over_http_only_the_allowed_folder_is_read(nursery, tmp_path, monkeypatch, allow):
    for name in ("here", "allowed"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.tsv").write_text(f"{name}?\tback\n")
    monkeypatch.chdir(tmp_path / "here")
    plugin = SimulatedPlugin()
    parent = plugin.notes.add("Deck", "inbox").id
    with Servers(tmp_path, *("--allow-files", str(tmp_path / "allowed")) * allow) as servers:
        nursery.start_soon(plugin.run, servers.plugin_url)
        client = StreamableClient("legacy", nursery, SocketWire(servers.http_port), listen=False)
        await client.start()
        for name, is_read in (("here", False), ("allowed", allow)):
            for path in (f"{name}.tsv", f"../{name}/{name}.tsv", tmp_path / name):
                result = await client.call("remnote_import", parent=parent, path=str(path))
                assert ("--allow-files" in text_of(result)) != is_read
    expected = "- allowed? >> back\n- allowed\n  - allowed? >> back\n"
    assert plugin.notes.outline(parent) == expected * allow


def test_the_allowed_folder_must_exist(cli, tmp_path):
    code, _, err = cli("call", "remnote_status", "--allow-files", str(tmp_path / "absent"))
    assert (code, "a folder that exists" in err) == (2, True)
