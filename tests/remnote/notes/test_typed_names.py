"""Tags and notes, named as people type or paste them."""

import pytest
import trio

from tests.support.notes import error_of, every_dialect, own_tags, system_on, writes_sent
from trio_bridge import testing as t
from trio_bridge.calls import no_progress
from trio_bridge.remnote import completions
from trio_bridge.remnote.runner import open_session
from trio_bridge.remnote.titles import linked_id, tag_title

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"
# A title, and another way to type it.
SPELLINGS = [
    ("work", "#work"),
    ("#play", "play"),
    ("deep dive", "#[[deep dive]]"),
    (COMPOSED, DECOMPOSED),
    ("re\u0301union", "#r\u00e9union"),
]
TITLES, TYPED = (list(column) for column in zip(*SPELLINGS, strict=True))
ID = "2Owik5x7S6PBQ2iAA"
LINK = f"https://www.remnote.com/w/0123456789abcdef01234567/My-note-{ID}"


def organize(system, dry_run=False, **change):
    changes = [{"remIds": ["inbox", "trips"], **change}]
    return system.call("remnote_organize", changes=changes, dryRun=dry_run)


def tag(caller, rem_id, *names):
    return caller.call("remnote_update_note", remId=rem_id, addTags=list(names))


@every_dialect
async def test_another_spelling_means_the_existing_tag(autojump_clock, version):
    async with system_on(version) as system:
        for title in TITLES:
            system.notes.add(title)
        made = await system.call("remnote_create_note", title="x", tags=[*TYPED, "work"])
        results = [made, await tag(system, "kitchen", *TYPED)]
        results += [await organize(system, dry_run, addTags=TYPED) for dry_run in (True, False)]
        assert not any({"createdTags", "newTags"} & result.keys() for result in results)
        for rem_id in (made["remId"], "kitchen", "inbox", "trips"):
            assert own_tags(system, rem_id) == TITLES
        await organize(system, removeTags=TYPED)
        await system.call("remnote_update_note", remId="kitchen", removeTags=TYPED)
        assert not any(own_tags(system, rem_id) for rem_id in ("inbox", "trips", "kitchen"))


@every_dialect
async def test_an_exact_title_wins(autojump_clock, version):
    async with system_on(version) as system:
        titles = ["work", "#work", COMPOSED, DECOMPOSED]
        for note in [system.notes.add(title) for title in titles]:
            made = await system.call("remnote_create_note", title="x", tags=[note.title])
            assert own_tags(system, made["remId"]) == [note.title]
            assert (await system.call("remnote_read_note", remId=note.title))["remId"] == note.id
        await organize(system, addTags=["work"])
        await organize(system, removeTags=["#work"])
        assert own_tags(system, "inbox") == ["work"]


@every_dialect
async def test_spellings_that_race_make_one_tag(autojump_clock, version):
    names = {"inbox": f"#{DECOMPOSED}", "kitchen": COMPOSED, "trips": DECOMPOSED}
    async with t.open_system(t.SimulatedPlugin(version, note_cost=0.01), windows=3) as system:
        system.fault(t.IndexLag(60))
        async with trio.open_nursery() as nursery:
            for window, (rem_id, name) in zip(system.windows, names.items(), strict=True):
                nursery.start_soon(tag, window, rem_id, name)
        (made,) = system.notes.titled(COMPOSED)
        assert {note.id for note in system.notes.tagged(made.id)} == names.keys()


@every_dialect
async def test_a_new_tag_that_differs_only_by_case_is_warned_of(autojump_clock, version):
    def warned(result):
        return [warning for warning in result.get("warnings", ()) if "by case" in warning]

    async with system_on(version) as system:
        assert warned(await tag(system, "kitchen", "#Study")) == [
            "The new tag 'Study' differs only by case from 'study'. They are two tags."
        ]
        assert own_tags(system, "kitchen") == ["Study"]
        assert not warned(await tag(system, "planets", "Study", "unlike any"))
        for dry_run in (True, False):
            assert len(warned(await organize(system, dry_run, addTags=["TODO"]))) == 1


async def test_the_warning_does_not_wait_for_the_search_index(autojump_clock):
    async with system_on() as system:
        system.fault(t.IndexLag(60))
        await tag(system, "inbox", "fresh")
        assert "by case" in (await tag(system, "trips", "Fresh"))["warnings"][0]


async def test_two_spellings_cannot_add_and_remove_one_tag(autojump_clock):
    tags = {"addTags": ["study"], "removeTags": ["#study"]}
    change = {"remIds": ["inbox"], **tags}
    by_id = {"remId": "inbox", "addTagRemIds": ["#study"], "removeTagRemIds": ["tag-study"]}
    async with system_on() as system:
        for error in [
            await error_of(system, "remnote_organize", changes=[change], dryRun=False),
            await error_of(system, "remnote_update_tags", **by_id),
            await error_of(system, "remnote_update_note", remId="inbox", title="x", **tags),
        ]:
            assert "both added and removed" in error.message
        assert writes_sent(system) == []


@pytest.mark.parametrize("version", ["0.8.0", "0.14.0", "0.15.0", "0.17.0"])
async def test_reads_take_the_same_spellings(autojump_clock, version):
    async with system_on(version) as system:
        session = open_session(await system.owner.bridge.link.attach(), no_progress, 0)
        system.notes.tag("inbox", system.notes.add("linked", id=ID).id)
        for title, typed in SPELLINGS:
            note = system.notes.add(title)
            system.notes.tag("inbox", note.id)
            child = system.notes.add("below", note.id)
            assert await completions.tag_names(session, typed) == [title]
            if typed != "play":  # A note's name gains no "#".
                read = await system.call("remnote_read_note", remId=f"{typed} > below")
                assert read["remId"] == child.id
        for typed in [*TYPED, LINK]:
            found = [await system.call("remnote_search_by_tag", tagRemId=typed)]
            if version != "0.8.0":
                found.append(await system.call("remnote_find", tag=typed))
            assert all([hit["remId"] for hit in f["results"]] == ["inbox"] for f in found)


@every_dialect
async def test_a_link_means_its_note(autojump_clock, version):
    async with system_on(version) as system:
        note = system.notes.add("My note", id=ID)
        await system.call("remnote_update_note", remId=LINK, title="Renamed")
        made = await system.call("remnote_create_note", title="x", parentId=LINK)
        assert (note.title, system.notes.notes[made["remId"]].parent) == ("Renamed", ID)
        error = await error_of(system, "remnote_update_note", remId="inbox", addTags=[LINK])
        assert "by name" in error.message
        system.notes.remove(ID)
        error = await error_of(system, "remnote_read_note", remId=LINK)
        assert f"{ID!r} that ends this link" in error.message


@pytest.mark.parametrize(
    ("text", "rem_id"),
    [
        (LINK, ID),
        (f" {LINK}/?view=a-b#c\n", ID),
        (f"https://www.remnote.com/w/kb/--R%C3%A9union-{ID}", ID),
        (f"https://remnote.com/doc/{ID}", ID),
        (f"www.remnote.io/document/{ID}", ID),
        (f"remnote://w/kb/{ID}", ID),
        (f"https://notremnote.com/doc/{ID}", None),
        (f"https://remnote.com.example.org/doc/{ID}", None),
        ("https://www.remnote.com/pricing", None),
        (f"See {LINK}", None),
    ],
)
def test_what_counts_as_a_link(text, rem_id):
    assert linked_id(text) == rem_id


@pytest.mark.parametrize("name", ["#", "##", "# hash", "#1 priority", "C#"])
def test_a_sign_that_marks_no_tag_stays(name):
    assert tag_title(name) == name


@every_dialect
@pytest.mark.parametrize(("twin", "kept"), [("#work", "work"), (DECOMPOSED, COMPOSED)])
async def test_a_twin_tag_can_be_swapped_for_the_other(autojump_clock, version, twin, kept):
    tags = {"addTags": [kept], "removeTags": [twin]}
    async with system_on(version) as system:
        old, _ = system.notes.add(twin), system.notes.add(kept)
        for rem_id in ("inbox", "kitchen"):
            system.notes.tag(rem_id, old.id)
        await system.call("remnote_update_note", remId="kitchen", **tags)
        await organize(system, **tags)
        assert own_tags(system, "inbox") == own_tags(system, "kitchen") == [kept]


async def test_a_nested_tag_is_removed_by_another_spelling(autojump_clock):
    async with system_on() as system:
        system.notes.tag("inbox", system.notes.add(DECOMPOSED, "kitchen").id)
        await system.call("remnote_update_note", remId="inbox", removeTags=[f"#{COMPOSED}"])
        assert own_tags(system, "inbox") == []


async def test_arguments_that_take_only_an_id_take_a_link(autojump_clock):
    def link(rem_id):
        return f"https://www.remnote.com/doc/{rem_id}"

    place = {"position": "before", "siblingRemId": link("hottest")}
    move = {"remId": "rest", "expectedOldParentRemId": link("pancakes"), "dryRun": False}
    cell = {"remId": "moon", "tagRemId": "#Films", "value": {"kind": "clear"}}
    async with system_on() as system:
        made = await system.call(
            "remnote_insert_children", parentRemId="planets", content="x", **place
        )
        await system.call("remnote_move_note", newParentRemId=link("planets"), **move, **place)
        await system.call("remnote_set_property", propertyRemId=link("year"), **cell)
        children = [note.id for note in system.notes.children("planets")]
        assert children == ["largest", made["remId"], "rest", "hottest"]
        assert "year" not in system.notes.notes["moon"].values
