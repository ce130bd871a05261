import json

import pytest

from tests.remnote.jobs.backups.course import add, course, picture, restored
from tests.support.processes import open_server, run_command, text_of
from trio_bridge.calls import CallError
from trio_bridge.remnote.jobs.backups import file_format
from trio_bridge.testing import SimulatedPlugin

EMPTY = '{"format": "trio-bridge backup", "version": 1, "notes": [%s]}'


async def test_the_commands_and_the_tool_share_a_backup(tmp_path, nursery):
    plugin, file = SimulatedPlugin("bundled", course()), tmp_path / "all.JSON"
    add(plugin.notes, "odd", "course", "京都 \x9b \ud800")
    async with open_server("--allow-files", str(tmp_path)) as server:
        nursery.start_soon(plugin.run, server.url)
        await plugin.wait_connected()
        piped = await run_command("export", "Kidneys", "--format", "json", port=server.port)
        file.write_text(piped.stdout, encoding="utf-16")  # As PowerShell redirects.
        done = await run_command("import", file, "--parent", "Restored", port=server.port)
        again = await server.call("remnote_import", parent="Restored", path=str(file))
        saved = await run_command("export", "-o", file, port=server.port)
    assert restored(plugin.notes) == picture(plugin.notes, "course")
    assert "\x9b" not in piped.stdout
    assert done.stdout.startswith("Restored 10 notes under Restored (id home). Already there: 0.")
    assert "Review history is not restored" in done.stdout
    assert json.loads(text_of(again)).items() >= {"added": 0, "alreadyThere": 10}.items()
    assert saved.stderr.startswith("Backed up 21 notes.")
    assert len(file_format.read(file.read_bytes())[0].notes) == 21


@pytest.mark.parametrize(
    ("data", "option", "fault"),
    [(b"\xff\x00\xfe", [], "not whole JSON"), (b"{}", ["--columns", "1,2"], "no --columns")],
)
def test_a_mistake_does_not_wait_for_a_plugin(cli, tmp_path, data, option, fault):
    (file := tmp_path / "notes.json").write_bytes(data)
    code, _, error = cli("import", str(file), "--parent", "A", *option)
    assert (code, fault in error) == (3, True)


def test_only_a_backup_needs_no_name(cli):
    code, _, error = cli("export")
    assert (code, "--format json" in error) == (2, True)


@pytest.mark.parametrize(("limit", "value"), [("MAX_BACKUP_NOTES", 1), ("MAX_BACKUP_BYTES", 80)])
def test_export_warns_of_a_backup_that_is_too_large_to_restore(monkeypatch, limit, value):
    text = EMPTY % '{"id": "a", "text": []}, {"id": "b", "text": []}'
    backup, _ = file_format.read(text)
    assert not file_format.size_warnings(backup, text)
    monkeypatch.setattr(file_format, limit, value)
    assert "would refuse this file" in file_format.size_warnings(backup, text)[0]
    with pytest.raises(CallError, match=f"more than {value} "):
        file_format.read(text)
