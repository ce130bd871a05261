"""`trio-bridge import --sync`."""

import sys

import trio

from tests.support.processes import open_server
from trio_bridge.testing import SimulatedPlugin


def test_flags_that_need_sync_or_rule_it_out(cli):
    assert "Give --sync too" in cli("import", "-", "--parent", "x", "--prune")[2]
    assert "Leave out --sync" in cli("import", "-", "--table", "x", "--sync")[2]


async def test_a_revision_is_shown_and_synced(cli, port, nursery, tmp_path, monkeypatch):
    async def run(text, *flags):
        (path := tmp_path / "notes.txt").write_text(text)
        arguments = ("import", str(path), "--parent", "Inbox", "--sync", *flags)
        code, out, _ = await trio.to_thread.run_sync(cli, *arguments)
        assert code == 0
        return out

    plugin = SimulatedPlugin("bundled")
    async with open_server("--timeout", "30", port=port) as server:
        nursery.start_soon(plugin.run, server.url)
        await server.call("remnote_read_note", remId="inbox")
        await run("wall >> rigid\nsap")
        out = await run("wall >> stiff", "--dry-run", "--prune")
        assert out.startswith(
            "Inbox\n  edit     - wall >> rigid\n           + wall >> stiff\n  trash    - sap\n"
            "Would add 0, edit 1, move 0, trash 1 under Inbox (id inbox). Unchanged: 0.\n"
        )
        monkeypatch.delenv("NO_COLOR", raising=False)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        out = await run("wall >> \x1b[1m", "--dry-run")
        assert "\x1b[32m           + wall >> \\u001b[1m\x1b[0m" in out
        out = await run("wall >> stiff", "--prune")
        assert "Added 0, edited 1, moved 0, trashed 1" in out
        assert plugin.notes.titled("wall")[0].back == "stiff"
        # Split at spaces, the hint must work as printed, since shells differ in their quoting.
        undo = out.partition("To take it back: trio-bridge ")[2].splitlines()[0].split()
        assert (await trio.to_thread.run_sync(cli, *undo))[0] == 0
    assert plugin.notes.titled("wall")[0].back == "rigid"
