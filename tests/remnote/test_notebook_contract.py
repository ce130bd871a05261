"""What every `Notebook` must do. A new one joins `NOTEBOOKS`, and passes as it stands."""

import contextlib
import itertools

import attrs
import pytest

from tests.support.notes import DIALECTS, own_tags, system_on, titles_under
from trio_bridge.calls import CallError, UnsupportedError, no_progress
from trio_bridge.remnote import changes as c
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.errors import NoteNotFoundError, OutdatedError
from trio_bridge.remnote.journal.steps import Expected
from trio_bridge.remnote.models import Tag, View
from trio_bridge.remnote.note_lines import lines_of
from trio_bridge.remnote.runner import abilities_of, open_session
from trio_bridge.remnote.saved_notes import SavedNote
from trio_bridge.testing import ReplyLost


@contextlib.asynccontextmanager
async def classic(version):
    async with system_on(version) as system:
        system.plugin.settings = attrs.evolve(system.plugin.settings, accept_replace_operation=True)
        yield system


# Each opens a system on the sample notes, with every kind of write allowed.
NOTEBOOKS = {f"classic {name}": lambda v=version: classic(v) for name, version in DIALECTS.items()}
NOTEBOOKS["classic with aliases"] = lambda: classic("0.18.0")
NOTEBOOKS |= {name: lambda name=name: system_on(name) for name in ("bundled", "bundled-awkward")}

BARE = View(mode="none", depth=0, child_limit=1, max_length=0)
TODO = Tag(tag_rem_id="tag-todo", name="todo")


@attrs.define
class Subject:
    system: object
    notebook: object
    calls: object = attrs.Factory(itertools.count)

    def can(self, ability):
        return self.notebook.abilities.has(ability)

    async def apply(self, change, call=None):
        """Calls with one `call` are repeats of each other."""
        results = []

        async def work(write):
            results.append(await write.apply("change", change, final=True))
            return {}

        arguments = {"call": call or next(self.calls)}
        await self.system.owner.bridge.notes.write("contract", arguments, work, no_progress)
        return results[0]

    def state(self):
        notes = self.system.notes
        return {
            note.id: repr((note, [child.id for child in notes.children(note.id)]))
            for note in notes.notes.values()
        }


@pytest.fixture(params=NOTEBOOKS)
async def subject(request, autojump_clock):
    async with NOTEBOOKS[request.param]() as system:
        plugin = await system.owner.bridge.link.attach()
        notebook = open_session(plugin, no_progress, 0).notebook
        assert abilities_of(plugin.info).cannot() == notebook.abilities.cannot()
        yield Subject(system, notebook)


def lacks(subject, ability):
    """Whether the ability is missing, which the notebook must then own up to."""
    if isinstance(ability, Feature):
        return not subject.notebook.abilities.offers(ability)
    if subject.can(ability):
        return False
    with pytest.raises(UnsupportedError, match="or do without"):
        subject.notebook.abilities.require(ability, "do without")
    assert any(ability.value in line for line in subject.notebook.abilities.cannot())
    return True


def ids(notes):
    return [note.rem_id for note in notes]


async def test_it_lists_exactly_the_abilities_that_it_lacks(subject):
    missing = [ability for ability in Ability if lacks(subject, ability)]
    assert len(subject.notebook.abilities.cannot()) == len(missing)
    assert (await subject.notebook.permissions()).accept_write_operations is not False


async def test_a_note_comes_without_its_children(subject):
    note = await subject.notebook.note("pancakes")
    assert (note.title, note.children, note.content_structured) == ("Pancakes", (), ())
    assert note.parent_rem_id == (None if lacks(subject, Ability.PARENTS) else "kitchen")
    shown = [] if lacks(subject, Ability.VISIBLE_TAGS) else ["favourite"]
    assert [tag.name for tag in note.tags] == shown
    assert subject.notebook.requests > 0


async def test_a_missing_note_is_not_found(subject):
    notebook = subject.notebook
    for read in (notebook.note, notebook.parent, lambda rem_id: notebook.read(rem_id, BARE)):
        with pytest.raises(NoteNotFoundError):
            await read("nowhere")


async def test_a_read_shows_when_there_are_more_children(subject):
    view = View(mode="markdown", depth=1, child_limit=1, max_length=1000)
    lines = lines_of(await subject.notebook.read("astronomy", view))
    assert lines[0].headline == "Planets" and len(lines) > 1


async def test_children_come_in_order(subject):
    if not lacks(subject, Ability.CHILD_IDS):
        assert ids(await subject.notebook.children("planets", 10)) == ["largest", "hottest"]
    if not lacks(subject, Ability.LIST_CHILDREN):
        first = await subject.notebook.list_children("planets", 1, None)
        last = await subject.notebook.list_children("planets", 1, first.next_cursor)
        assert ids(first.children + last.children) == ["largest", "hottest"]
        assert last.next_cursor is None


@pytest.mark.parametrize("depth", [1, None])
async def test_a_walk_gives_each_note_once_in_document_order(subject, depth):
    walk, found = subject.notebook.walk(await subject.notebook.note("kitchen"), depth), []
    while not walk.finished:
        found += await subject.notebook.advance(walk)
    whole = [(0, "pancakes", "kitchen"), (1, "batter", "pancakes"), (1, "rest", "pancakes")]
    assert [(level, n.rem_id, n.parent_rem_id) for level, n in found] == whole[:depth]


async def test_search_keeps_to_its_limit_and_says_that_there_is_more(subject):
    notebook = subject.notebook
    page, hits = (
        await notebook.search("planet", None, 1, None, BARE),
        await notebook.all_hits("planet"),
    )
    assert (len(page.results), page.has_more) == (1, True)
    assert hits.complete and {"largest", "hottest"} <= set(ids(hits.notes))
    assert ids(await notebook.first_hits("planet", 2)) == ids(hits.notes[:2])


async def test_tags_are_found_by_name_and_lead_to_their_notes(subject):
    notebook, journal = subject.notebook, subject.system.owner.bridge.notes.journal
    assert ids(await notebook.tags_named("todo")) == ["tag-todo"]
    assert (await notebook.find_tag(journal, "todo")).rem_id == "tag-todo"
    assert await notebook.find_tag(journal, "absent") is None
    if not lacks(subject, Ability.SEARCH_BY_TAG):
        page = await notebook.search_by_tag(TODO, "context", 10, None, BARE, None)
        assert set(ids(page.results)) == {"astronomy", "inbox", "trips"}
    if not lacks(subject, Ability.TAGGED_NOTES):
        page = await notebook.tagged(TODO, None)
        assert set(ids(page.results)) == {"revise", "telescope", "aurora"}


async def test_a_table_is_read_by_id_or_title(subject):
    if not lacks(subject, Ability.TABLES):
        table = await subject.notebook.table("films", 1, 1, ["Year"])
        assert [(row.rem_id, row.values) for row in table.rows] == [("moon", {"year": "1902"})]
        assert await subject.notebook.table_titled("Films", 1, 1, ["Year"]) == table
        assert await subject.notebook.table_titled("Absent", 1, 0, ()) is None


def move(**more):
    return c.Move(rem_id="rest", to=c.Spot("inbox", "first"), old_parent_id="pancakes", **more)


def under_inbox(*titles):
    return lambda system: titles_under(system, "inbox")[-len(titles) :] == list(titles)


# For each kind: the ability that it needs, a change made from the inbox, and what it brings about.
CHANGES = {
    c.CreateNote: (
        None,
        lambda inbox: c.CreateNote(title="New", parent=inbox, tag_names=("todo",)),
        lambda system: own_tags(system, system.notes.titled("New")[0].id) == ["todo"],
    ),
    c.AddLines: (None, lambda inbox: c.AddLines(inbox, "a\nb"), under_inbox("a", "b")),
    c.AddChunk: (
        None,
        lambda inbox: c.AddChunk(c.Spot("inbox"), "a", Expected((), ((0, "a", ""),))),
        under_inbox("a"),
    ),
    c.MakeToday: (
        Feature.TODAY,
        lambda inbox: c.MakeToday(),
        lambda system: any(note.daily for note in system.notes.notes.values()),
    ),
    c.AddToToday: (
        None,
        lambda inbox: c.AddToToday("Dear diary"),
        lambda system: any("Dear diary" in note.title for note in system.notes.notes.values()),
    ),
    c.ReplaceChildren: (
        Ability.REPLACE,
        lambda inbox: c.ReplaceChildren(inbox.note, "only"),
        lambda system: titles_under(system, "inbox") == ["only"],
    ),
    c.Retitle: (
        None,
        lambda inbox: c.Retitle("telescope", "Q >> A"),
        under_inbox("Q >> A"),
    ),
    c.Edit: (
        None,
        lambda inbox: c.Edit(rem_id="telescope", front="Keep it"),
        under_inbox("Keep it"),
    ),
    c.Trash: (
        Feature.TRASH,
        lambda inbox: c.Trash(("telescope",), "inbox"),
        lambda system: titles_under(system, "inbox") == [],
    ),
    c.Retag: (
        None,
        lambda inbox: c.Retag(inbox.note, add=(TODO,), add_names=("fresh",)),
        lambda system: own_tags(system, "inbox") == ["todo", "fresh"],
    ),
    c.ChangeAliases: (
        Ability.ALIASES,
        lambda inbox: c.ChangeAliases("inbox", add=("Tray",)),
        lambda system: system.notes.notes["inbox"].aliases == ["Tray"],
    ),
    c.MakeTag: (
        Ability.TAG_IDS,
        lambda inbox: c.MakeTag("fresh"),
        lambda system: [note.parent for note in system.notes.titled("fresh")] == [None],
    ),
    c.Move: (
        Ability.MOVE,
        lambda inbox: move(),
        lambda system: system.notes.children("inbox")[0].id == "rest",
    ),
    c.SetDocumentStatus: (
        Ability.DOCUMENTS,
        lambda inbox: c.SetDocumentStatus("inbox", False, was_document=True),
        lambda system: not system.notes.notes["inbox"].document,
    ),
    c.SetProperty: (
        Ability.PROPERTIES,
        lambda inbox: c.SetProperty("moon", "films", "year", c.Cell("clear")),
        lambda system: "year" not in system.notes.notes["moon"].values,
    ),
    c.Recreate: (
        Feature.BACKUPS,
        lambda _: c.Recreate(
            parent_id="inbox",
            notes=(SavedNote(id="old", text=["Restored"]),),
            titles={},
            places={"old": c.Spot("inbox", "last")},
        ),
        lambda system: titles_under(system, "inbox")[-1] == "Restored",
    ),
}


def test_every_kind_of_change_is_tried_here():
    kinds = {kind for kind in vars(c).values() if c.Change in getattr(kind, "__bases__", ())}
    assert kinds == {*CHANGES, c.Revert}


@pytest.mark.parametrize("kind", CHANGES, ids=lambda kind: kind.__name__)
async def test_a_change_is_made_and_alters_only_the_notes_that_it_touches(subject, kind):
    ability, make, holds = CHANGES[kind]
    if ability and lacks(subject, ability):
        return
    change, before = make(await subject.notebook.parent("inbox")), subject.state()
    await subject.apply(change)
    after = subject.state()
    assert holds(subject.system)
    altered = {i for i in before.keys() & after.keys() if before[i] != after[i]}
    # Replaced children are deleted by one plugin, and trashed by the other.
    assert altered - ({"telescope"} if kind is c.ReplaceChildren else set()) == change.touches
    assert {change} == {attrs.evolve(change)}


@pytest.mark.parametrize("kind", [c.Retitle, c.Edit, c.Trash, c.AddLines, c.ReplaceChildren])
async def test_a_revert_takes_a_step_back(subject, kind):
    if not lacks(subject, Feature.REVERT):
        before = subject.system.notes.outline("inbox")
        await subject.apply(CHANGES[kind][1](await subject.notebook.parent("inbox")))
        [entry] = await subject.system.owner.bridge.notes.journal.recent(1, None)
        assert await subject.apply(c.Revert(entry.attempts["change"]))
        assert subject.system.notes.outline("inbox") == before


async def test_lines_whose_reply_is_lost_land_once(subject):
    change = c.CreateNote(title="Once", parent=await subject.notebook.parent("inbox"))
    with subject.system.fault(ReplyLost()), pytest.raises(CallError):
        await subject.apply(change, call="same")
    made = (await subject.apply(change, call="same")).made
    assert made.rem_ids == tuple(note.id for note in subject.system.notes.titled("Once"))
    assert titles_under(subject.system, "inbox").count("Once") == 1


async def test_a_preview_changes_nothing_and_foretells_the_result(subject):
    status = c.SetDocumentStatus("planets", True, was_document=False)
    for ability, change, member, value in [
        (Ability.MOVE, move(), "new_parent_title", "Inbox"),
        (Ability.DOCUMENTS, status, "new_rem_type", "document"),
    ]:
        if not lacks(subject, ability):
            before = subject.state()
            foretold = await subject.notebook.preview(change)
            assert subject.state() == before
            assert (
                getattr(foretold, member) == getattr(await subject.apply(change), member) == value
            )


async def test_a_move_from_a_stale_place_is_refused_as_outdated(subject):
    if not lacks(subject, Ability.MOVE):
        with pytest.raises(CallError) as caught:
            await subject.apply(move(expected_parent_id="trips"))
        assert isinstance(caught.value.__cause__, OutdatedError)
        assert subject.system.notes.notes["rest"].parent == "pancakes"
