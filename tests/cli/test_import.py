"""`trio-bridge import`, and the files that it reads."""

import sys

import trio

from tests.support.processes import open_server
from trio_bridge.testing import NeverApplied, SimulatedPlugin

WESTERN = "- Café “crème” – 5 €\r\n\t- Größe, ação, CAFÉ’s\r\n"


def test_mistakes_need_no_plugin(cli, tmp_path):
    path = tmp_path / "notes.txt"
    assert cli("import", str(path), "--parent", "x")[0] == 2
    path.write_text("a\n\tb\n  c")
    assert cli("import", str(path), "--parent", " ")[0] == 2
    assert "read-only" in cli("import", str(path), "--parent", "x", "--read-only")[2]
    code, out, err = cli("import", str(path), "--parent", "x")
    assert (code, out) == (3, "")
    assert "Line 3" in err


async def test_a_file_is_previewed_imported_and_skipped(cli, port, nursery, tmp_path, monkeypatch):
    path = tmp_path / "notes.md"
    path.write_bytes(f"---\na: b\n---\n{WESTERN}".encode("cp1252") + b"- a == \x1b[1m\n" * 12)

    async def run(*flags):
        arguments = ("import", str(path), "--parent", "Inbox", *flags)
        return await trio.to_thread.run_sync(cli, *arguments)

    plugin = SimulatedPlugin()
    before = plugin.notes.outline("inbox")
    async with open_server("--timeout", "30", port=port) as server:
        nursery.start_soon(plugin.run, server.url)
        # This waits for the plugin. Or the command would also say that it is waiting.
        await server.call("remnote_read_note", remId="inbox")
        code, out, err = await run("--dry-run")
        assert (code, plugin.notes.outline("inbox")) == (0, before)
        assert out.startswith(
            "Would add 14 notes under Inbox (id inbox). Already there: 0.\nLine 6"
        )
        assert all(part in out for part in ("not shown: 2", "front matter"))
        assert err.startswith("The file is not UTF-8, so it is read as Windows-1252. If letters")

        with plugin.fault(NeverApplied(action="insert_children")):
            assert (await run("--timeout", "1"))[0] == 5
        code, _, err = await run("--timeout", "1")
        assert (code, "--force" in err) == (5, True)

        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        code, out, err = await run("--force")
        assert (code, out[:14], "14/14" in err) == (0, "Added 14 notes", True)
        (note,) = plugin.notes.titled("Größe, ação, CAFÉ’s")
        assert plugin.notes.notes[note.parent].title == "Café “crème” – 5 €"
        assert (await run())[1].startswith("Added 0 notes")
