"""A folder becomes a tree of documents, and a deck's tags become tags."""

from urllib.parse import quote

import pytest

from tests.remnote.jobs.importing.test_merge import home, merge, newest, with_cards
from tests.support.notes import titles_under, writes_sent
from trio_bridge.calls import CallError, no_progress
from trio_bridge.outlines import loading
from trio_bridge.remnote.jobs.importing import merge as job
from trio_bridge.testing import ErrorReply, Latency, ReplyLost

VAULT = {
    ".obsidian/app.json": "{}",
    "Air.md": "Air feeds [[Zinc]] and [[Life/Cell#Wall|cells]].\n\n![[photo.png|100]]",
    "Empty.md": "",
    "Life/Cell.md": "# Wall\nIt needs [[Air]].",
    "Life/words.csv": "Front,Back\nZelle,cell\n",
    "Zinc.md": "Not [[Air]], and not [[Nowhere|elsewhere]].",
    "photo.png": "",
}


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


async def import_folder(system, folder, timed=False):
    """As the command does it, for the tool's thread does not go with a virtual clock."""
    loaded, notes = loading.from_path(folder, loading.Choices()), system.windows[0].bridge.notes
    return await notes.write(
        "remnote_import",
        {"parent": "home", "content": loaded.content},
        lambda write: job.merge(write, "home", loaded.outline, notes.imports if timed else None),
        no_progress,
    )


def links(system):
    """Each link's target, as its parent's title and its own."""
    notes = system.notes.notes
    pieces = (piece for _, note in system.notes.descendants("home") for piece in note.front_text)
    targets = (notes[piece.target] for piece in pieces if hasattr(piece, "target"))
    return [(target.parent and notes[target.parent].title, target.title) for target in targets]


def documents(system):
    return sorted(note.title for _, note in system.notes.descendants("home") if note.document)


LINKS = [("Home", "Zinc"), ("Life", "Cell"), ("Home", "Air"), ("Home", "Air")]
DOCUMENTS = ["Air", "Cell", "Empty", "Life", "Zinc", "words"]


@with_cards
async def test_links_resolve_in_any_order_and_make_no_stub(autojump_clock, tmp_path, version):
    async with home(version) as system:
        result = await import_folder(system, save(tmp_path, VAULT))
        assert (result["format"], "exceptions" in result) == ("csv, obsidian", False)
        assert sorted(links(system)) == sorted(LINKS)
        assert titles_under(system, None) == ["Home"]
        can = version in ("0.17.0", "bundled")
        assert documents(system) == DOCUMENTS * can
        assert can != ("cannot make documents" in " ".join(result["warnings"]))
        before = system.notes.to_json()
        assert (await import_folder(system, tmp_path))["added"] == 0
        assert system.notes.to_json() == before


@with_cards
async def test_a_link_to_a_name_with_marks_is_added_once(autojump_clock, tmp_path, version):
    names = ["Lecture [1]", "_draft_", "Cost $5 $6", "x `y`", "Q == A", "{{c}}", "3. C#"]
    index = "\n".join(f"- See [this]({quote(name)}.md)" for name in names)
    save(tmp_path, {"Index.md": index} | {f"{name}.md": "text" for name in names})
    async with home(version) as system:
        assert "exceptions" not in await import_folder(system, tmp_path)
        assert titles_under(system, None) == ["Home"]
        if version in ("0.17.0", "bundled"):
            assert links(system) == [("Home", name) for name in names]
        assert {parent for parent, _ in links(system)} == {"Home"}
        assert (await import_folder(system, tmp_path))["added"] == 0


async def test_a_decks_cards_and_tags_are_meant_to_be_made(autojump_clock, tmp_path):
    files = {"a.csv": "Front,Back,Tags\ncod,eat();,fish\n", "b.txt": "gull #[[brid]]"}
    async with home() as system:
        result = await import_folder(system, save(tmp_path, files))
        assert [(e["kind"], e["text"]) for e in result["exceptions"]] == [("stub", "[[brid]]")]


@newest
async def test_a_link_passes_over_an_older_namesake(autojump_clock, tmp_path, version):
    async with home(version) as system:
        system.notes.add("Zinc", None)
        await import_folder(system, save(tmp_path, VAULT))
        assert sorted(links(system)) == sorted(LINKS)


async def test_a_new_file_links_to_those_that_are_there(autojump_clock, tmp_path):
    async with home() as system:
        await import_folder(system, save(tmp_path, VAULT))
        result = await import_folder(system, save(tmp_path, {"Tin.md": "Like [[Zinc]]"}))
        assert result["added"] == 2
        assert sorted(links(system)) == sorted([*LINKS, ("Home", "Zinc")])


@pytest.mark.parametrize("fault", [ReplyLost, ErrorReply])
@pytest.mark.parametrize("action", ["insert_children", "set_document_status"])
async def test_a_repeat_finishes_the_documents(autojump_clock, tmp_path, fault, action):
    async with home() as system:
        with system.plugin.fault(fault(action=action)), pytest.raises(CallError):
            await import_folder(system, save(tmp_path, VAULT))
        await import_folder(system, tmp_path)
        assert (documents(system), sorted(links(system))) == (DOCUMENTS, sorted(LINKS))


async def test_a_large_folder_goes_on_past_the_time_limit(autojump_clock, tmp_path):
    save(tmp_path, {f"n{i}.md": f"See [[n{(i + 1) % 60}]]" for i in range(60)})
    async with home() as system:
        system.plugin.fault(Latency(seconds=0.5))
        results = [await import_folder(system, tmp_path, timed=True)]
        while "next" in results[-1]:
            results.append(await import_folder(system, tmp_path, timed=True))
        assert len(results) > 1
        assert sum(result["added"] for result in results) == 120
        assert len(documents(system)) == len(set(links(system))) == 60


async def test_files_that_were_imported_one_by_one_are_not_doubled(autojump_clock, tmp_path):
    async with home() as system:
        await merge(system, "words\n  Front,Back\n  Zelle,cell")
        result = await import_folder(system, save(tmp_path, {"words.csv": VAULT["Life/words.csv"]}))
        assert (result["added"], documents(system)) == (0, [])


@pytest.mark.parametrize("text", ["a\n\tb\n  c", "a\n\0", "a\n#[[only a tag]]"])
async def test_one_bad_file_is_named_and_nothing_is_written(autojump_clock, tmp_path, text):
    async with home() as system:
        with pytest.raises(CallError, match=r"sub/bad\.txt"):
            await import_folder(system, save(tmp_path, {"a.md": "fine", "sub/bad.txt": text}))
        assert not writes_sent(system)


@with_cards
async def test_a_decks_tags_are_applied(autojump_clock, version):
    deck = "#separator:tab\n#tags column:3\ncod\tTorsk\tsea fish::bony\nA {{c1::gull}}\t\tsea\n"
    async with home(version) as system:
        assert "exceptions" not in await merge(system, deck, format="anki")
        cod, gull = (system.notes.tag_names(note.id) for note in system.notes.children("home"))
        assert (cod[0], len(cod), gull) == ("sea", 2, ["sea"])
        assert len(system.notes.titled("sea")) == 1
