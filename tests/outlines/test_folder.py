import pytest

from tests.support.shapes import shape_of
from trio_bridge.calls import CallError
from trio_bridge.outlines import formats
from trio_bridge.outlines.folder import read_folder
from trio_bridge.outlines.reading import Source
from trio_bridge.outlines.tree import Outline, walk


def folder(files, format="obsidian"):
    return read_folder(
        [Source(text, name) for name, text in files.items()],
        lambda source: formats.read(source, format) if source.text else Outline([]),
    )


def links(outline):
    return [target.file for _, line in walk(outline.lines) for target in line.links.values()]


def test_files_and_folders_become_documents_in_order():
    outline = folder({"Week 10.md": "c", "Week 2/x >> y.md": "b", "Week 2.md": "a", "z/E.md": ""})
    assert shape_of(outline) == "Week 2 ¦ ·a ¦ ·x ⌜>>⌝ y ¦ ··b ¦ Week 10 ¦ ·c ¦ z ¦ ·E"
    assert all(line.is_document == (not line.number) for _, line in walk(outline.lines))


@pytest.mark.parametrize(
    ("written", "read", "targets"),
    [
        ("[[cell]] ![[Cell.md]]", "[[Cell]] [[Cell]]", ["b/Cell.md"]),
        ("[[Cell#Wall]] [[b/Cell#^a1]]", "[[Cell]] > Wall [[Cell]]", ["b/Cell.md"]),
        ("[[Cell|cells]] [[Unit]]", "cells ([[Cell]]) [[Cell]]", ["b/Cell.md"]),
        (
            "[it](../b/Cell.md#x) [](Caf%C3%A9.md)",
            "it ([[Cell]]) [[Café]]",
            ["b/Cell.md", "Cafe\u0301.md"],
        ),
        ("[[Index]] [[b/Index]]", "[[Index]] [[Index′]]", ["a/Index.md", "b/Index.md"]),
        ("[[Nowhere]] [out](../../Cell.md) [[#Here]]", "Nowhere out Here", []),
    ],
)
def test_links_between_files_resolve(written, read, targets):
    files = {"a/Start.md": written, "b/Cell.md": "---\naliases: [Unit]\n---\nx"}
    outline = folder(files | dict.fromkeys(["a/Index.md", "b/Index.md", "Cafe\u0301.md"], ""))
    assert f"·Start ¦ ··{read} ¦ " in shape_of(outline)
    assert links(outline) == targets


def test_a_logseq_page_is_found_by_its_name_or_alias():
    files = {"pages/a___b.md": "alias:: [[c]]\n\n- x", "journals/1.md": "- [[a/b]]\n- [[c]]"}
    outline = folder(files, "logseq")
    assert shape_of(outline) == "journals ¦ ·1 ¦ ··[[a/b]] ¦ ··[[a/b]] ¦ pages ¦ ·a/b ¦ ··x"
    assert links(outline) == ["pages/a___b.md"] * 2


@pytest.mark.parametrize(("format", "card"), [("remnote", "q >> a"), ("markdown", "q→a")])
def test_an_export_is_not_doubled_by_its_parents_files(format, card):
    files = {
        "A.md": "- first\n- 1/2\n    - C\n        - q→a\n    - only here\n- last",
        "A/1_2.md": "- C\n    - q→a",
        "A/1_2/C.md": "- q→a",
    }
    expected = f"A ¦ ·first ¦ ·1/2 ¦ ··C ¦ ···{card} ¦ ··only here ¦ ·last"
    assert shape_of(folder(files, format)) == expected


def test_errors_and_remarks_name_their_files():
    with pytest.raises(CallError, match=r"b/c\.md: Line 2 opens a code block"):
        folder({"a.md": "a", "b/c.md": "a\n```"})
    [remark] = folder({"a.md": "![[x.png]]", "b.md": "![[y.png]]"}).remarks
    assert remark.startswith("a.md and 1 more: Images")
