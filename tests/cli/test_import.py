"""`trio-bridge import`, and the files that it reads."""

import io
import random
import sys

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from tests.support.processes import open_server
from trio_bridge.calls import CallError
from trio_bridge.cli.text_file import MAX_FILE_BYTES, read_text
from trio_bridge.testing import NeverApplied, SimulatedPlugin

WESTERN = "- Café “crème” – 5 €\r\n\t- Größe, ação, CAFÉ’s\r\n"
UNICODE = ["utf-8", "utf-16-le", "utf-16-be"]


def read(data):
    return read_text(io.BytesIO(data))[0]


@given(
    text=st.text(st.characters(min_codepoint=32, exclude_categories=["Cs"])),
    encoding=st.sampled_from([*UNICODE, "utf-32-le", "utf-32-be"]),
)
def test_any_text_with_a_byte_order_mark(text, encoding):
    assert read(f"\ufeff- {text}".encode(encoding)) == f"- {text}"


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize(
    "text", [WESTERN, "一腎臓\n一肝臓\n", "Почка\n", "x1", "હૃદય\n", "“上” “不”\n"]
)
def test_unicode_without_a_mark(text, encoding):
    assert read(text.encode(encoding)) == text


def test_windows_1252():
    assert read(WESTERN.encode("cp1252") + b"\x1a") == WESTERN


@given(st.binary())
def test_any_bytes_are_text_or_refused(data):
    try:
        assert "\0" not in read(data)
    except CallError as error:
        assert "UTF-8" in error.message


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("é\n".encode() + "é\n".encode("cp1252"), "Line 2 is not valid UTF-8"),
        ("a\r\nпочка".encode("cp1251"), "Line 2 is neither"),
        ("a\rb\r肾脏疾病".encode("gbk"), "Line 3 is n"),
        ("a\nb".encode("utf-16")[:-1], "Line 2 is not valid UTF-16"),
        (random.Random(0).randbytes(5000), "not plain text"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not plain text"),
        (b"{\\rtf1 a}", "not plain text"),
        (b"- one two\n- three\0\n- four five\n", "Line 2 holds the control character U.0000"),
        ("- é à\n- b\n- c\0\n- d e\n".encode("cp1252"), "Line 3 holds the control character"),
        (b"a" * (MAX_FILE_BYTES + 1), "in parts"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read(data, message):
    with pytest.raises(CallError, match=message):
        read(data)


def test_mistakes_need_no_plugin(cli, tmp_path):
    path = tmp_path / "notes.md"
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
        assert err == "The file is not UTF-8, so it is read as Windows-1252.\n"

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
