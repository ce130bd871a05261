import os
import random

import click
import pytest

from tests.remnote.jobs import trees
from tests.support.processes import open_server, run_command
from trio_bridge.calls import no_progress
from trio_bridge.cli import export as command
from trio_bridge.outlines.text_file import decode
from trio_bridge.remnote.jobs.export import export
from trio_bridge.testing import SimulatedPlugin, open_system

CARDS = """\
- 京都 >> Kyōto
  - Back to front << **bold**
  - Both <> ways
- Term :: Meaning
  - aspect ;; value
- One way :> Only
- Other way :< Only
"""


async def exported(system, name):
    return await system.owner.bridge.notes.read(lambda s: export(s, name), no_progress)


async def test_cards_come_out_as_they_went_in(autojump_clock):
    async with open_system(SimulatedPlugin(notes=trees.empty())) as system:
        await system.call("remnote_update_note", remId="root", appendContent=CARDS)
        result = await exported(system, "Course")
        copy = system.notes.add("Copy").id
        await system.call("remnote_import", parent=copy, content=result["markdown"])
        assert (await exported(system, copy))["markdown"] == CARDS
    assert result["markdown"] == CARDS
    unrendered, never_exported = result["warnings"]
    assert unrendered.startswith("Plugin 0.17.0 cannot show: clozes")
    assert "table cells" in never_exported


async def test_what_markdown_cannot_hold_is_counted(autojump_clock):
    notes = trees.empty()
    notes.add("Two\nlines", "root", tags=[notes.add("tag").id])
    notes.add("", "root")
    notes.add("if a == b", notes.add("", "root").id)
    async with open_system(SimulatedPlugin(notes=notes)) as system:
        result = await exported(system, "root")
    assert result["markdown"] == "- Two lines\n- …\n  - if a == b\n"
    losses = [warning.split(": ")[1][0] for warning in result["warnings"][2:]]
    assert losses == ["1", "1", "2", "1"]


async def test_lost_cells_and_card_marks_are_counted(autojump_clock):
    async with open_system(SimulatedPlugin()) as system:
        cards = "\n".join(f"Q {mark}\n  A" for mark in (">>>", ">>1.", ">>A)"))
        await system.call("remnote_update_note", remId="watched", appendContent=cards)
        said = " ".join((await exported(system, "watched"))["warnings"])
    assert "the row's cells: 2 of the notes" in said
    assert "lose their mark: 3 of the notes" in said


PIECES = [
    *["\0", "\x07", "\x1a", "\x1f", "\ufeff", "\u200b", "\n", "\t", " ", "a", "-", "- -", "*"],
    *["[[id:x]]", "[[id:", "]]", "[", "#[[t]]", "#", "# ", "`", "```", "<!--", "|", " >> ", "{{"],
]


async def test_whatever_is_exported_is_imported_and_found_to_be_there(autojump_clock):
    chance, notes = random.Random(0), trees.empty()
    mixed = ["".join(chance.choices(PIECES, k=chance.randint(2, 4))) for _ in range(400)]
    for number, text in enumerate([*PIECES, *mixed]):
        case = notes.add(f"Case {number}", "root").id
        notes.add(text, case)
        notes.add("child", notes.add(text, case).id)
    async with open_system(SimulatedPlugin(notes=notes)) as system:
        result = await exported(system, "root")
        content, _ = decode(result["markdown"].encode())
        again = await system.call("remnote_import", parent="root", content=content)
        copy = await system.call("remnote_import", parent=notes.add("Copy").id, content=content)
    assert "respelled" in " ".join(result["warnings"])
    assert (again["added"], copy["added"]) == (0, content.count("\n"))


async def test_an_export_may_take_longer_than_a_call(autojump_clock):
    plugin = SimulatedPlugin("original", trees.bushy(6, 8, 8), note_cost=0.5)
    async with open_system(plugin) as system:
        assert (await exported(system, "root"))["markdown"] == system.notes.outline("root")


async def test_the_command(tmp_path, nursery):
    plugin = SimulatedPlugin(notes=trees.bushy(2, 2, text="京都"))
    file = tmp_path / "notes.md"
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    async with open_server() as server:
        nursery.start_soon(plugin.run, server.url)
        await plugin.wait_connected()
        piped = await run_command("export", "Course", port=server.port, env=ascii_locale)
        saved = await run_command("export", "root", "-o", file, port=server.port, env=ascii_locale)
        failed = await run_command("export", "Nowhere", "-o", file, port=server.port)
    assert (piped.returncode, saved.returncode, failed.returncode) == (0, 0, 3)
    assert piped.stdout == file.read_text("utf-8") == plugin.notes.outline("root")
    assert "Exported 6 notes from Course (id root)" in piped.stderr
    assert "cannot show: clozes" in saved.stderr
    assert saved.stdout == failed.stdout == ""


@pytest.mark.parametrize("arguments", [(" ",), ("A", "-o", "no/such/folder.md"), ("A", "-o", ".")])
def test_a_mistake_does_not_wait_for_a_plugin(cli, arguments):
    code, _, error = cli("export", *arguments)
    assert (code, error.count("\n")) == (2, 1)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    folder = tmp_path / "out"
    folder.mkdir()
    file = folder / "notes.md"
    file.write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(click.ClickException, match="No space left"):
        command._save(file, "new")
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("notes.md", "old")]
