import csv

import trio

from tests.remnote.jobs.tables.papers import both_plugins, held, library
from tests.support.processes import open_server
from trio_bridge.testing import SimulatedPlugin

SAVED = (
    "Paper;Author;Year;Status;Topics;Read on;Cited\r\n"
    'Café >> **bar**;"=cmd|x\r\ntwo";-1,5;done;Salt, wool, Trade;31.01.2026;x\r\n'
    "Twin;007;1.234;;;;\r\nTwin;B;;;;;\r\nOld 0;;1991;;;;\r\n"
)


def test_mistakes_need_no_plugin(cli, tmp_path):
    (path := tmp_path / "papers.csv").write_bytes(b"PK\x03\x04")
    assert "--table" in cli("import", str(path))[2]
    assert "not plain text" in cli("import", str(path), "--table", "x")[2]
    assert "one CSV file" in cli("import", str(tmp_path), "--table", "x")[2]
    assert "read-only" in cli("import", str(path), "--table", "x", "--read-only")[2]


@both_plugins
async def test_a_table_is_imported_exported_and_imported_back(
    version, cli, port, nursery, tmp_path
):
    saved, exported = tmp_path / "papers.csv", tmp_path / "out.csv"
    saved.write_bytes(SAVED.encode("cp1252"))

    async def run(*arguments):
        code, out, err = await trio.to_thread.run_sync(cli, *map(str, arguments))
        assert code == 0, err
        return out

    plugin = SimulatedPlugin(version, notes := library())
    async with open_server(port=port) as server:
        nursery.start_soon(plugin.run, server.url)
        await server.call("remnote_read_note", remId="shelf")
        out = await run("import", saved, "--table", "Literature", "--dry-run")
        assert out.startswith("Would add 3 rows under the note with id shelf, and update 1.")
        assert "'Author' is blank, and keeps its value" in out
        await run("import", saved, "--table", "Literature")
        cells = {"author": "=cmd|x\ntwo", "year": "-1.5", "status": "<status1>", "cited": "Yes"}
        assert (filled := held(notes)) == [
            ("Old 0", {"author": "Ostrom", "year": "1991", "status": "<status1>"}),
            (
                "Café >> **bar**",
                cells | {"topics": "<topics1>, <topics0>", "read on": "2026-01-31"},
            ),
            ("Twin", {"author": "007", "year": "1234"}),
            ("Twin", {"author": "B"}),
        ]

        await run("export", "Literature", "-o", exported)
        header, _, second, *_ = csv.reader(exported.read_text("utf-8-sig").splitlines(True))
        assert header == ["Title", "Author", "Year", "Status", "Topics", "Read on", "Cited"]
        assert second[:4] == ["Café >> **bar**", "'=cmd|x\ntwo", "-1.5", "Done"]
        for file in (saved, exported):
            out = await run("import", file, "--table", "Literature")
            assert "Unchanged: 4. Cells written: 0." in out
        for note in notes.tagged("papers"):
            notes.remove(note.id)
        await run("import", exported, "--table", "Literature")
        assert held(notes) == filled
