"""What a sync leaves in the notes, and what it says."""

import json
import re

import pytest
import trio

from tests.remnote.jobs.importing.test_folders import save
from tests.remnote.jobs.importing.test_merge import SYNTAXES, merge
from tests.support.notes import error_of, writes_sent
from tests.support.revisions import LECTURE, home
from trio_bridge import testing as t
from trio_bridge.calls import MAX_RESULT_BYTES, no_progress
from trio_bridge.outlines import loading
from trio_bridge.remnote.jobs.syncing.plan import Options
from trio_bridge.remnote.jobs.syncing.sync import Sync
from trio_bridge.remnote.journal import retention
from trio_bridge.remnote.journal.import_records import ImportRecord

CORRECTIONS = {
    "120 mL/min": "125 mL/min",
    "albumin {{lowers}}": "albumin {{raises}}",
    "About 10 mmol/L": "Above 11 mmol/L",
    ">> PAH": ">> Para-aminohippurate",
    "What is the working unit": "What is the functional unit",
    "Where is renin made?": "Which cells make renin?",
    "What does ADH do?": "What does vasopressin (ADH) do?",
    "# Acid and base": "# Acid-base balance",
    "# Hormones": "# Endocrine control",
    "- Which diuretic can harm hearing? >> Furosemide\n": "",
    "- Which amino acid yields ammonium? >> Glutamine\n": "",
    "# Reabsorption\n": "# Reabsorption\n- Which amino acid yields ammonium? >> Glutamine\n",
    "  - Furosemide\n  - Amiloride": "  - Amiloride\n  - Furosemide",
    "- Anion gap": "- Winter's formula :: The expected carbon dioxide in acidosis\n- Anion gap",
    "exactly? >> Inulin": "exactly? <> Inulin",
}


def revised(text=LECTURE):
    for old, new in CORRECTIONS.items():
        assert old in text
        text = text.replace(old, new)
    return text


async def sync(system, content, **more):
    return await merge(system, content, sync=True, **more)


def changes(result):
    names = ("added", "edited", "moved", "trashed", "conflicts", "unsure")
    return {name: result[name] for name in names if result.get(name)}


def state(system):
    """All that the notes under the parent hold."""
    notes = system.notes
    return [
        (
            *(level, n.id, notes.rich_text(n.id), notes.rich_text(n.id, back=True)),
            *(n.direction, n.font_size, n.card_item, n.practice, [*n.tags], repr(n.reviews)),
        )
        for level, n in notes.descendants("home")
    ]


def ids(system):
    return {note.title: note.id for _, note in system.notes.descendants("home")}


async def outline(system):
    """As a read shows it, with heading marks and without ids."""
    text = await system.call("remnote_read_outline", remId="home")
    rows = []
    for bullet, line, rem_id in re.findall(r"(?m)^( *- )(.*) \[(\w+)\]$", text):
        size = system.notes.notes[rem_id].font_size
        rows.append(bullet + (f"{'#' * int(size[1])} " if size else "") + line)
    return rows


async def as_imported(content, **more):
    async with home() as system:
        await merge(system, content, **more)
        return await outline(system)


async def test_a_lecture_revised_in_15_places_keeps_its_ids_and_can_be_undone(autojump_clock):
    async with home() as system:
        await merge(system, LECTURE)
        card = system.notes.notes[ids(system)["What is a normal GFR?"]]
        card.reviews["f"] = [{"date": 1, "score": 1}]
        before = state(system)
        result = await sync(system, revised(), prune=True)
        assert changes(result) == {"added": 1, "edited": 10, "moved": 2, "trashed": 1}
        assert len(json.dumps(result)) < 300
        assert await outline(system) == await as_imported(revised())
        assert len({row[1] for row in before} - {row[1] for row in state(system)}) == 1
        assert (card.back, len(card.reviews["f"])) == ("125 mL/min", 1)

        after = state(system)
        assert changes(await sync(system, revised(), prune=True)) == {}
        assert state(system) == after

        await system.call("remnote_undo", entry=result["entry"])
        assert state(system) == before
        assert changes(await sync(system, revised(), prune=True)) == changes(result)


async def test_a_preview_gives_the_diff_and_writes_nothing(autojump_clock):
    async with home() as system:
        await merge(
            system, "Cells\n  wall >> rigid\n  core >> DNA\n  sap\nGenes\n  allele\n  locus"
        )
        before = system.notes.to_json()
        text = "Cells\n  wall >> stiff\n  pore >> a gap\nGenes\n  locus\n  allele\n  core >> DNA"
        result = await sync(system, text, prune=True, dryRun=True)
        assert system.notes.to_json() == before
    assert result["diff"].split("\n") == [
        "Home > Cells",
        "  edit     - wall >> rigid",
        "           + wall >> stiff",
        "  add      + pore >> a gap",
        "Home > Genes",
        "  move     > locus (to the top)",
        "  move     > core >> DNA (from Home > Cells)",
        "Home > Cells",
        "  trash    - sap",
    ]


async def test_a_diff_shows_what_stays_and_what_would_be_overwritten(autojump_clock):
    async with home() as system:
        await merge(system, "wall >> rigid\ncore >> DNA #[[kept]] #[[old]]\nHund >> dog")
        named = ids(system)
        await system.call("remnote_edit", edits=[{"remId": named["wall"], "back": "mine"}])
        text = "wall >> stiff\ncore >> RNA #[[kept]]\nKöter >> dog"
        careful = await sync(system, text, dryRun=True)
        forced = await sync(system, text, dryRun=True, overwrite=True)
    assert careful["diff"].split("\n")[1:] == [
        "  conflict ! wall >> stiff",
        f"           = wall >> mine (stays: note {named['wall']})",
        "  edit     - core >> DNA #[[kept]] #[[old]]",
        "           + core >> RNA #[[kept]]",
        "  unsure   ? Köter >> dog",
        f"           = Hund >> dog (stays: note {named['Hund']})",
    ]
    assert "- wall >> mine (overwritten: no import wrote this)" in forced["diff"]
    assert forced["diff"].count("overwritten") == 1


async def test_a_plain_import_of_a_revision_names_the_sync(autojump_clock):
    async with home() as system:
        assert "warnings" not in await merge(system, LECTURE)
        assert "warnings" not in await merge(system, LECTURE)
        assert "--sync" in (await merge(system, revised(), dryRun=True))["warnings"][-1]


async def test_a_part_is_undone_and_then_synced_again(autojump_clock):
    old = "A\n  one >> the first\n  two >> 2\n  old >> 0\nB\n  six >> 6"
    new = "A\n  two >> dos\nB\n  six >> 6\n  one >> the first of all"
    async with home() as system:
        await merge(system, old)
        named, entry = ids(system), (await sync(system, new, prune=True))["entry"]
        await system.call("remnote_undo", entry=entry, remIds=[named["one"], named["old"]])
        assert await outline(system) == await as_imported(old.replace("2", "dos"))
        again = await sync(system, new, prune=True)
        assert changes(again) == {"edited": 1, "moved": 1, "trashed": 1}


async def test_a_note_that_is_edited_meanwhile_is_left_and_counted(autojump_clock):
    async with home() as system, trio.open_nursery() as nursery:
        await merge(system, "one >> 1\ntwo >> 2")
        one, two = (system.notes.notes[rem_id] for rem_id in ids(system).values())

        async def type_in_remnote():
            while one.back == "1":  # noqa: ASYNC110 - the notes have no event
                await trio.sleep(0.01)
            system.notes.retitle(two.id, "mine")

        nursery.start_soon(type_in_remnote)
        with system.fault(t.Latency(0.1)):
            result = await sync(system, "one >> uno\ntwo >> dos")
        assert (result["edited"], result["failed"]) == (1, 1)
        assert await outline(system) == ["- one >> uno", "- mine >> 2"]


async def test_a_long_diff_is_cut_to_fit(autojump_clock):
    async with home() as system:
        result = await sync(
            system, "\n".join(f"腎臓 {n} >> 答え" for n in range(2000)), dryRun=True
        )
    assert result["diff"].count("\n") + result["moreDiff"] == 2000
    assert len(json.dumps(result, ensure_ascii=False).encode()) < MAX_RESULT_BYTES


@pytest.mark.parametrize("text", ["wall >> rigid", "wall >> stiff"])
async def test_an_edit_in_remnote_is_kept_unless_overwritten(autojump_clock, text):
    async with home() as system:
        await merge(system, "wall >> rigid")
        system.notes.retitle(ids(system)["wall"], "my own words")
        for _ in range(2):
            result = await sync(system, text, prune=True)
            assert changes(result) == {"conflicts": 1}
            assert "edited in RemNote" in result["exceptions"][0]["detail"]
        assert changes(await sync(system, text, overwrite=True)) == {"edited": 1}
        assert await outline(system) == [f"- {text}"]


async def test_a_plain_import_does_not_take_the_users_formatting_for_its_own(autojump_clock):
    async with home() as system:
        await merge(system, "wall >> rigid")
        edit = {"remId": ids(system)["wall"], "back": "**rigid**"}
        await system.call("remnote_edit", edits=[edit], dryRun=False)
        await merge(system, "wall >> rigid")
        assert changes(await sync(system, "wall >> stiff")) == {"conflicts": 1}


async def test_a_note_with_no_record_is_a_conflict_and_is_never_pruned(autojump_clock):
    async with home() as system:
        await system.call(
            "remnote_insert_children", parentRemId="home", content="a >> 1\nmine", position="last"
        )
        assert changes(await sync(system, "a >> 2")) == {"conflicts": 1}
        result = await sync(system, "a >> 2", overwrite=True, prune=True)
        assert changes(result) == {"edited": 1}
        assert [(n["text"], n["kept"]) for n in result["notInFile"]] == [
            ("mine", "No import made it.")
        ]


@pytest.mark.parametrize("to", ["B", "A", None, "gone"])
async def test_a_move_or_a_deletion_in_remnote_is_a_conflict_too(autojump_clock, to):
    text = "A\n  one >> 1\n  two >> 2\nB\n  three >> 3"
    async with home() as system:
        await merge(system, text)
        named, expected = ids(system), await outline(system)
        if to == "gone":
            system.notes.remove(named["one"])
        else:
            system.notes.move(named["one"], named.get(to))
        before = state(system)
        for _ in range(2):
            assert changes(await sync(system, text, prune=True)) == {"conflicts": 1}
        assert state(system) == before
        await sync(system, text, overwrite=True)
        assert await outline(system) == expected


async def test_pruning_leaves_what_the_user_added_or_edited(autojump_clock):
    async with home() as system:
        await merge(system, "Old\n  a\n  b\n  c\nOlder\n  d\nKept")
        named = ids(system)
        system.notes.retitle(named["a"], "a, improved")
        await system.call(
            "remnote_insert_children", parentRemId=named["b"], content="mine", position="last"
        )
        listed = await sync(system, "Kept")
        assert changes(listed) == {}
        assert {"Old", "Older"} <= {note["text"] for note in listed["notInFile"]}
        assert changes(await sync(system, "Kept", prune=True)) == {"trashed": 3}
        assert [*ids(system)] == ["Old", "a, improved", "b", "mine", "Kept"]
        assert changes(await sync(system, "Kept\nOlder\n  d")) == {"added": 2}


async def test_an_unsure_line_is_reported_until_the_user_decides(autojump_clock):
    async with home() as system:
        await merge(system, "Hund >> dog\nKatze >> cat")
        text, before = "Köter >> dog\nKatze >> cat", state(system)
        for _ in range(2):
            result = await sync(system, text, prune=True, overwrite=True)
            assert changes(result) == {"unsure": 1}
            assert ids(system)["Hund"] in result["exceptions"][0]["detail"]
        assert state(system) == before
        edit = {"remId": ids(system)["Hund"], "front": "Köter"}
        await system.call("remnote_edit", edits=[edit], dryRun=False)
        assert changes(await sync(system, text)) == {}
        assert changes(await sync(system, text.replace("dog", "mutt"))) == {"edited": 1}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Capital of France >> Paris", "Capital of Spain >> Madrid"),
        ("Is urea freely filtered? >> Yes", "Is salt freely filtered? >> Yes"),
        ("Is the afferent one wide? >> Yes", "Is the efferent one wide? >> Yes"),
        ("Capital of {{France}} is {{Paris}}", "Capital of {{Spain}} is {{Madrid}}"),
        ("Q1 >> red\nQ2 >> green", "Q1 >> blue\nQ2 >> red\nQ3 >> green"),
        ("Acute failure\n  Cause >> shock", "Chronic failure\n  Cause >> diabetes"),
        ("Is it red? >>A)\n  True\n  False", "Do fish swim? >>A)\n  True\n  False"),
        ("Sign >> x\nSign >> y", "Sign >> z"),
        ("7 * 8 >> 56", "7 + 8 >> 15"),
    ],
)
async def test_a_look_alike_gets_no_other_cards_history(autojump_clock, before, after):
    async with home() as system:
        await merge(system, before)
        result = await sync(system, after)
        assert (result["edited"], result["moved"]) == (0, 0)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Is the kidny paired? >> Yes", "Is the kidney paired? >> Yes"),
        ("腎臓の働きは何か >> 尿を作る", "腎臓の主な働きは何か >> 尿を作る"),
        ("The heart pumps blood", "The {{heart}} pumps **blood**"),
        ("Steps\n  mix\n  bake", "Steps >>1.\n  mix\n  bake"),
        ("Dose? >>A)\n  5 mg\n  9 mg", "Dose? >>A)\n  six\n  9 mg"),
        ("# Cells\nwall", "## Cells\nwall"),
        ("A\n  B\n    c >> 1\n    d >> 2", "X\n  Y\n    c >> 1\n    d >> 2"),
        ("A\n  B\n    c >> 1\n  e >> 3", "B\n  c >> 1\n  A\n    e >> 3"),
        ("a >> 1\nb >> 2", "New\n  b >> 2\n  c >> 3\n  a >> 1"),
        ("A\n  Cure >> x\nB\n  Cure >> y", "B\n  Cure >> z\nA\n  Cure >> x"),
        ("Cell\n  wall\nsee [[Cell]] >> a b", "Cells\n  wall\nsee [[Cells]] >> a b c"),
        ("a >> 1 #[[old]]", "a >> 1 #[[new]]"),
    ],
)
async def test_a_revision_keeps_every_id(autojump_clock, before, after):
    async with home() as system, home() as fresh:
        await merge(system, before)
        await merge(fresh, after)
        known = set(ids(system).values())
        await sync(system, after, prune=True)
        assert await outline(system) == await outline(fresh)
        assert [*map(system.notes.tag_names, ids(system).values())] == [
            *map(fresh.notes.tag_names, ids(fresh).values())
        ]
        assert known <= {row[1] for row in state(system)}
        assert changes(await sync(system, after, prune=True)) == {}


async def test_no_syntax_is_synced_twice(autojump_clock):
    content = "\n".join(["by id [[id:home]]", "no answers >>>", "empty >>", *SYNTAXES])
    for first in (merge, sync):
        async with home() as system:
            await first(system, content)
            assert changes(await sync(system, content, prune=True)) == {}


async def test_a_guid_outweighs_the_text(autojump_clock):
    head = "#separator:tab\n#guid column:1\n#deck column:2\n"
    async with home() as system:
        await merge(
            system, head + "g1\tA\tone\tuno\ng2\tA\ttwo\tdos\ng3\tA\tsix\tseis", format="anki"
        )
        old = ids(system)
        text = head + "g1\tB\ttwo\tdos\ng2\tB\tall new\tnuevo\ng4\tB\tsix\tsechs"
        await sync(system, text, format="anki", prune=True)
        new = ids(system)
    assert (new["B"], new["two"], new["all new"]) == (old["A"], old["one"], old["two"])
    assert new["six"] not in old.values()


async def test_a_folder_follows_renamed_files_and_their_links(autojump_clock, tmp_path):
    async def sync_folder(name, files):
        loaded = loading.from_path(save(tmp_path / name, files), loading.Choices())
        job, notes = (
            Sync("home", loaded.outline, Options(prune=True)),
            system.windows[0].bridge.notes,
        )
        return await notes.write("remnote_import", {"content": name}, job.run, no_progress)

    async with home() as system:
        await sync_folder("1", {"Air.md": "It feeds [[Zinc]].", "Zinc.md": "- a >> 1\n- b >> 2"})
        old = ids(system)
        files = {
            "Air.md": "It feeds [[Metal]] and [[Words]].",
            "Metal.md": "- a >> 1\n- b >> 2",
            "Words.csv": "Front,Back\nZelle,cell\n",
        }
        assert changes(await sync_folder("2", files)) == {"added": 2, "edited": 2}
        new = ids(system)
        assert (new["Metal"], new["a"]) == (old["Zinc"], old["a"])
        assert new["It feeds Metal and Words."] == old["It feeds Zinc."]
        assert system.notes.notes[new["Words"]].document
        assert len(system.notes.titled("Metal")) == 1
        assert changes(await sync_folder("3", files)) == {}


async def test_notes_of_an_import_line_by_line_are_not_doubled_or_pruned(autojump_clock):
    text = "A paragraph that\nwraps over lines."
    async with home() as system:
        await merge(system, text)
        assert changes(await sync(system, text, format="markdown", prune=True)) == {}


async def test_the_record_outlives_the_history(autojump_clock, monkeypatch):
    monkeypatch.setattr(retention, "KEEP_SECONDS", -1)
    async with home() as system:
        first = await merge(system, "a >> 1\nb >> 2")
        assert changes(await sync(system, "a >> 3", prune=True)) == {"edited": 1, "trashed": 1}
        assert "no entry" in (await error_of(system, "remnote_undo", entry=first["entry"])).message


async def test_the_records_do_not_crowd_out_the_history(autojump_clock, monkeypatch):
    monkeypatch.setattr(retention, "MAX_JOURNAL_BYTES", 300_000)
    async with home() as system:
        records = {f"note{n}": ImportRecord(line=f"Question {n} >> Answer") for n in range(5000)}
        await system.windows[0].bridge.notes.journal.imports.save("deck", 0, records)
        first = await merge(system, "a >> 1")
        await merge(system, "b >> 2")
        assert (await system.call("remnote_undo", entry=first["entry"]))["trashed"] == 1


async def test_a_record_goes_once_no_undo_can_need_it(autojump_clock, monkeypatch):
    monkeypatch.setattr(retention, "KEEP_SECONDS", -1)
    async with home() as system:
        for back in range(5):
            assert "conflicts" not in await sync(system, f"a >> {back}")
        count = await system.windows[0].bridge.notes.journal._database.read(
            lambda db: db.execute("SELECT count(*) FROM imported").fetchone()[0]
        )
    assert count == 2


async def test_a_confined_window_learns_nothing_of_a_note_that_left(autojump_clock):
    async with home() as system:
        await merge(system, "secret >> 1\nb >> 2")
        system.notes.move(secret := ids(system)["secret"], None)
        window = await system.open_window(within=["home"])
        for more in ({"dryRun": True}, {}):
            said = json.dumps(await sync(window, "b >> 3", prune=True, overwrite=True, **more))
            assert "secret" not in said
            assert secret not in said
        assert system.notes.notes[secret].parent is None


async def test_the_classic_plugin_renames_moves_and_adds(autojump_clock):
    async with home("0.17.0") as system:
        await merge(system, "# A\nthe wall >> rigid\ncore >> DNA\n# B\na {{cloze}}")
        old = ids(system)
        text = "# Z\ncore >> DNA\nthe cell wall >> rigid\npore\n# B\na {{cloze}}"
        assert changes(await sync(system, text)) == {"added": 1, "edited": 2, "moved": 1}
        assert [*ids(system)] == ["Z", "core", "the cell wall", "pore", "B", "a cloze"]
        assert set(old.values()) < set(ids(system).values())
        assert changes(await sync(system, text)) == {}


@pytest.mark.parametrize(
    ("version", "text"),
    [
        ("0.17.0", "new\na >> 2\nb {{c}} d"),
        ("0.17.0", "new\na >> 1\nb c {{d}}"),
        ("0.17.0", "new\na >> 1"),
        ("0.14.0", "b {{c}} d\na >> 1\nnew"),
        ("0.8.0", "new"),
    ],
)
async def test_the_classic_plugin_refuses_the_rest_before_writing(autojump_clock, version, text):
    async with home(version) as system:
        if version != "0.8.0":
            await merge(system, "a >> 1\nb {{c}} d")
        sent = len(writes_sent(system))
        error = await error_of(
            system, "remnote_import", parent="home", content=text, sync=True, prune=True
        )
        assert "trio-bridge plugin on" in error.message
        assert len(writes_sent(system)) == sent


async def test_prune_and_overwrite_need_sync(autojump_clock):
    async with home() as system:
        error = await error_of(system, "remnote_import", parent="home", content="a", prune=True)
    assert "Add sync: true" in error.message
