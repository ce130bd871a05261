"""Which format a file is read in."""

import io

import pytest

from tests.support.shapes import notes_of
from trio_bridge.calls import CallError
from trio_bridge.outlines import disk, loading
from trio_bridge.outlines.loading import Choices

ANKI = "#separator:tab\na\tb\n"


def load(name, text, **choices):
    return loading.from_stream(io.BytesIO(text.encode()), name, Choices(**choices)).outline


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.md", "# A\nb >> c", "markdown"),
        ("A.MARKDOWN", "a\tb\nc\td", "markdown"),
        ("a.md", "- See [[a|b]]", "obsidian"),
        ("a.md", "- a\n  collapsed:: true", "logseq"),
        ("a.txt", "a >> b\n\tc, d", "outline"),
        ("a.txt", "1.\tOne\n2.\tTwo", "outline"),
        ("a.txt", "•\tOne\n•\tTwo", "outline"),
        ("a.txt", "a\t>>\tb\nc\t>>\td", "outline"),
        ("a", "a, b\nc, d", "outline"),
        ("a.txt", "a\tb\nc\td", "csv"),
        ("a.txt", "Front,Back\na,b", "csv"),
        ("a.txt", "The {{c1::liver}}", "markdown"),
        ("a.txt", ANKI, "anki"),
        ("a.csv", ANKI, "anki"),
        ("a.CSV", "a;b\nc;d", "csv"),
        ("a.csv", "a >> b\nc, too >> d", "outline"),
        ("a.tsv", "a\t>>\tb\nc\t>>\td", "outline"),
        ("a.csv", "x >> 1,Halves\na == b,Tests", "csv"),
    ],
)
def test_the_extension_and_the_marks_decide(name, text, format):
    assert load(name, text).format == format
    assert load(name, text, format="outline").format == "outline"


@pytest.mark.parametrize(
    ("name", "text", "likely"),
    [
        ("", ANKI, "anki"),
        ("", "a\tb\nc\td", "csv"),
        ("", "- See [[a|b]]", "obsidian"),
        ("a.txt", "- Port?→The left\n- Bow?→The front", "remnote"),
    ],
)
def test_a_doubt_names_the_flag_unless_it_was_given(name, text, likely):
    outline = load(name, text)
    assert outline.format == "outline"
    assert f"--format {likely}" in outline.remarks[0]
    assert load(name, text, format="outline").remarks == ()


def test_columns_go_for_a_folders_decks_alone(tmp_path):
    (tmp_path / "a.txt").write_text("plain, text")
    with pytest.raises(CallError, match="the folder has none"):
        loading.from_path(tmp_path, Choices(columns="2,1"))
    (tmp_path / "b.csv").write_text("x,y")
    documents = loading.from_path(tmp_path, Choices(columns="2,1")).outline.lines
    assert [each.children[0].text for each in documents] == ["plain, text", "y >> x"]


def test_a_guessed_encoding_names_the_flag():
    assert "--encoding" in loading.from_stream(io.BytesIO(b"caf\xe9"), "", Choices()).notice


def test_a_doubt_in_a_folder_names_the_file(tmp_path):
    (tmp_path / "a.txt").write_text("- Port?→The left\n- Bow?→The front", encoding="utf-8")
    (remark,) = loading.from_path(tmp_path, Choices()).outline.remarks
    assert (remark[:6], "--format remnote" in remark) == ("a.txt:", True)
    assert loading.from_path(tmp_path, Choices("outline")).outline.remarks == ()


def test_an_arrow_in_markdown_is_left_with_a_remark():
    outline = load("a.md", "- Port?→The left\n- Bow?→The front")
    assert outline.lines[0].text == "Port?→The left"
    assert "--format remnote" in " ".join(outline.remarks)


def test_columns_are_for_decks():
    assert load("", "a,b\nc,d", columns="2,1").lines[0].text == "b >> a"
    with pytest.raises(CallError, match="read as markdown"):
        load("a.md", "a,b", columns="2,1")


@pytest.mark.parametrize("choices", [Choices(format="apkg"), Choices(encoding="cp1250")])
def test_text_is_no_file(choices):
    with pytest.raises(CallError, match="Give path"):
        loading.from_text("a", choices)


def test_a_folder_needs_some_files_and_not_too_many(tmp_path, monkeypatch):
    (tmp_path / "logseq/bak").mkdir(parents=True)
    for name in ("a.png", "b.png", ".hidden.md", "logseq/config.edn", "logseq/bak/old.md"):
        (tmp_path / name).write_text("x")
    with pytest.raises(CallError, match="no file to import"):
        loading.from_path(tmp_path, Choices())
    monkeypatch.setattr(disk, "MAX_FOLDER_ENTRIES", 1)
    with pytest.raises(CallError, match="more than 1 entries"):
        loading.from_path(tmp_path, Choices())


def test_a_vaults_drawings_and_templates_make_no_cards(tmp_path):
    (tmp_path / ".obsidian").mkdir()
    (tmp_path / "Map.excalidraw.md").write_text("==Switch to the drawing ==", encoding="utf-8")
    (tmp_path / "Template.md").write_text("{{title}} of {{date:YYYY}}", encoding="utf-8")
    outline = loading.from_path(tmp_path, loading.Choices()).outline
    assert notes_of(outline) == [[0, "Template", None], [1, "{{title}} of {{date:YYYY}}", None]]
    assert "Map.excalidraw.md" in outline.remarks[0]


@pytest.mark.parametrize(
    ("name", "line"),
    [("a.csv", "{},rojo"), ("a.tsv", "{}\trojo"), ("a.md", "{} >> rojo")],
)
@pytest.mark.parametrize(
    "red", ["\x1b[1;31mred\x1b[0m", "r\x1b[Ked\x1b(B\x1b[m", "\x1b]8;;x\x1b\\red\x1b]8;;\x1b\\"]
)
def test_colour_codes_are_left_out(name, line, red):
    outline = load(name, line.format(red))
    assert notes_of(outline) == [[0, "red", "rojo"]]
    assert "colour codes" in outline.remarks[-1]


def test_the_semicolon_of_a_colour_code_parts_no_fields():
    assert load("log.txt", "\x1b[1;32mpassed\x1b[0m\n" * 9).format == "outline"


@pytest.mark.parametrize(
    ("line", "is_in_doubt"),
    [("a,b", True), ('a,"b, c"', True), ("- a, b", False), ("a, b >> c", False), ('a "b', False)],
)
def test_even_commas_without_a_header_are_remarked_on(line, is_in_doubt):
    outline = load("a.txt", f"{line}\n" * 6)
    assert (outline.format, "--format csv" in "".join(outline.remarks)) == ("outline", is_in_doubt)


def test_rows_that_lack_the_separator_that_was_named():
    with pytest.raises(CallError, match="what #separator names"):
        load("a.txt", "#separator:tab\n#deck column:1\nBiology;The {{c1::liver}}")
