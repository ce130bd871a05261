"""The calls that agents make, each with what must be true of the notes once it is done."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from attrs import frozen

from trio_bridge.testing.chaos.drafting import Draft
from trio_bridge.testing.chaos.schedule import Fact, Job

Arguments = dict[str, Any]


def _create_note(job: Draft) -> Arguments:
    parent = job.parent() if job.sometimes(0.75) else None
    arguments: Arguments = {"parentId": job.spell(parent)} if parent else {}
    if parent and job.sometimes(0.15):
        return arguments | {"content": job.content(parent)}
    mark, arguments["title"] = job.line(parent)
    if job.sometimes(0.1):  # The importer drops the number, so this takes a second step.
        arguments["title"] = f"1. {arguments['title']}"
        job.expect("title", mark, arguments["title"])
    if job.sometimes():
        arguments["content"] = job.content(mark)
    if job.adds_tags():
        arguments["tags"] = job.tags(mark)
    if job.sometimes(0.2, since=16):
        arguments["asDocument"] = True
        job.expect("document", mark)
    return arguments


def _update_note(job: Draft) -> Arguments:
    if job.sometimes(0.3):
        parent = job.parent()
        return {"remId": job.spell(parent), "appendContent": job.content(parent)}
    note = job.note("watched", "tag-favourite")
    arguments: Arguments = {"remId": note}
    if job.sometimes():
        arguments["appendContent"] = job.content(note)
    if job.adds_tags():
        arguments["addTags"] = job.tags(note)
    if job.sometimes(0.3):
        arguments["removeTags"] = ["favourite"]
        job.expect("no tag", note, "favourite")
    if job.sometimes() or len(arguments) == 1:
        arguments["title"] = f"{note} renamed"
        job.expect("title", note, arguments["title"])
    return arguments


def _append_journal(job: Draft) -> Arguments:
    return {
        "content": job.content(None, 3 if job.theme.minor >= 9 else 1),
        "timestamp": job.sometimes(),
    }


def _insert_children(job: Draft) -> Arguments:
    parent = job.parent()
    arguments = {"parentRemId": job.spell(parent), "content": job.content(parent)}
    position = job.chance.choice(("first", "before", "after")) if job.sometimes(0.6, 15) else "last"
    if position in ("before", "after"):
        arguments["siblingRemId"] = job.note(parent)
    return arguments | {"position": position}


def _replace_children(job: Draft) -> Arguments:
    parent = job.note()
    job.expect("gone", job.note(parent))
    return {"parentRemId": parent, "content": job.content(parent)}


def _update_tags(job: Draft) -> Arguments:
    note = job.note("watched", "tag-todo")
    job.expect("tag", note, "study")
    job.expect("no tag", note, "todo")
    if job.sometimes(0.3, since=13):
        job.undo(Fact("no tag", note, "study"), Fact("tag", note, "todo"))
    return {
        "remId": job.spell(note),
        "addTagRemIds": ["tag-study"],
        "removeTagRemIds": ["tag-todo"],
    }


def _move_note(job: Draft) -> Arguments:
    note, parent = job.note(), job.parent()
    job.expect("parent", note, parent)
    if job.sometimes(0.3):
        job.undo(Fact("parent", note, "watched"))
    arguments = {"remId": job.spell(note), "newParentRemId": job.spell(parent), "dryRun": False}
    return arguments | ({"expectedOldParentRemId": "watched"} if job.sometimes() else {})


def _set_document_status(job: Draft) -> Arguments:
    note = job.note()
    job.expect("document", note)
    if job.sometimes(0.3):
        job.undo(Fact("no document", note))
    arguments = {"remId": job.spell(note), "isDocument": True, "dryRun": False}
    return arguments | ({"expectedOldRemType": "text"} if job.sometimes() else {})


def _set_property(job: Draft) -> Arguments:
    note, text = job.note(), job.mark()
    job.expect("cell", note, text)
    cell = {"tagRemId": "films", "propertyRemId": job.chance.choice(("director", "Director"))}
    return {"remId": job.spell(note), **cell, "value": {"kind": "text", "text": text}}


def _import(job: Draft) -> Arguments:
    """Some lines are there already, and some are in every import."""
    there = job.note("trips")
    job.expect("merged", there, "trips")
    job.expect("merged", "j0b", "trips")
    lines = []
    for mark, heading in [(there, job.given[0].title), ("j0b", "j0b packing")]:
        nested = job.theme.nests and job.sometimes(0.7)
        lines += [heading, "  " * nested + job.line(mark if nested else "trips")[1]]
    return {"parent": "trips", "content": "\n".join(lines)}


def _organize(job: Draft) -> Arguments:
    source = job.note()
    notes = [job.note(source, "tag-todo") for _ in range(job.chance.randint(1, 3))]
    change: Arguments = {}
    undone = [Fact("parent", note, source) for note in notes]
    undone += [Fact("after", note, previous) for previous, note in pairwise(notes)]
    job.chance.shuffle(notes)
    if job.sometimes(0.7, since=16):
        change["moveTo"] = job.note()
        job.facts += [Fact("parent", note, change["moveTo"]) for note in notes]
        job.facts += [Fact("after", note, previous) for previous, note in pairwise(notes)]
    if job.sometimes(0.3):
        change["removeTags"] = ["todo"]
        job.facts += [Fact("no tag", note, "todo") for note in notes]
        undone += [Fact("tag", note, "todo") for note in notes]
    if job.adds_tags() or not change:
        change["addTags"] = [name := job.theme.new_tag]
        job.facts += [Fact("tag", note, name) for note in notes]
        undone += [Fact("no tag", note, name) for note in notes]
    if job.sometimes(since=13):
        job.undo(*undone)
    return {"changes": [{"remIds": list(map(job.spell, notes)), **change}], "dryRun": False}


def _shown(job: Draft) -> str:
    """Make a note that the result must show, and give its parent."""
    parent = job.note()
    job.expect("shown", job.note(parent))
    return parent


def glance(job: Draft) -> Arguments:
    """A read of one request, whose result no other job's could pass for."""
    note = job.note(None)
    job.expect("shown", note)
    return {"remId": note, "contentMode": "none"}


def _search(job: Draft) -> Arguments:
    _shown(job)
    return {"query": job.given[-1].id}


def _find(job: Draft) -> Arguments:
    return {"within": _shown(job), "words": "given"}


def _search_by_tag(job: Draft) -> Arguments:
    job.expect("shown", "Astronomy")
    return {"tagRemId": "tag-study"}


def _read_table(job: Draft) -> Arguments:
    job.expect("shown", "Metropolis")
    return {"tableRemId": "films", "limit": 2}


@frozen
class Kind:
    """`action` is the request that does the tool's work, on the newest plugin."""

    tool: str
    draft: Callable[[Draft], Arguments]
    action: str
    weight: float
    since: int = 0
    writes: bool = True


KINDS = (
    Kind("create_note", _create_note, "create_note", 5),
    Kind("update_note", _update_note, "update_note", 3),
    Kind("append_journal", _append_journal, "append_journal", 1.5),
    Kind("insert_children", _insert_children, "insert_children", 2),
    Kind("replace_children", _replace_children, "replace_children", 1, since=8),
    Kind("update_tags", _update_tags, "update_tags", 1, since=6),
    Kind("move_note", _move_note, "move_note", 1, since=16),
    Kind("set_document_status", _set_document_status, "set_document_status", 1, since=16),
    Kind("set_property", _set_property, "set_property", 3, since=17),
    Kind("import", _import, "insert_children", 1, since=7),
    Kind("organize", _organize, "update_tags", 1),
    Kind("read_outline", lambda job: {"remId": _shown(job)}, "read_note", 0.5, 7, False),
    Kind("find", _find, "read_note", 0.5, since=7, writes=False),
    Kind("get_playbook", lambda job: {}, "get_status", 0.2, writes=False),
    Kind("read_note", lambda job: {"remId": job.spell(_shown(job))}, "read_note", 1, writes=False),
    Kind("search", _search, "search", 0.7, writes=False),
    Kind("search_by_tag", _search_by_tag, "search_by_tag", 0.5, since=6, writes=False),
    Kind(
        "list_children", lambda job: {"parentRemId": _shown(job)}, "list_children", 0.5, 16, False
    ),
    Kind("read_table", _read_table, "read_table", 0.5, since=11, writes=False),
    Kind("status", lambda job: {}, "get_status", 0.7, writes=False),
    Kind("history", lambda job: {"limit": 3}, "get_status", 0.5, writes=False),
)

TAGGING_KINDS = tuple(k for k in KINDS if k.draft in (_create_note, _update_note, _organize))


def same_line(job: Draft, index: int) -> tuple[str, Arguments]:
    """One of three different calls that add the very same line, so that a look can mix them up."""
    mark, text = "j0a", "j0a milk"
    job.expect("added", mark, "inbox")
    calls: list[tuple[str, Arguments]] = [
        ("create_note", {"parentId": "inbox", "title": text}),
        ("update_note", {"remId": "inbox", "appendContent": text}),
        ("insert_children", {"parentRemId": "inbox", "content": text, "position": "last"}),
    ]
    return calls[index]


def last_jobs(writer: int, windows: int, reads: int) -> Iterator[Job]:
    """A write in one window, and reads in the others first. All must succeed after healing."""
    yield Job(
        name="h1",
        at=0,
        window=writer,
        tool="remnote_create_note",
        arguments={"title": "h1a"},
        writes=True,
        facts=(Fact("added", "h1a"),),
    )
    read, shown = {"remId": "inbox", "contentMode": "none"}, (Fact("shown", "Inbox"),)
    for number in range(reads):
        name, window = f"r{number + 1}", (writer + 1 + number) % windows
        yield Job(
            name=name, at=0, window=window, tool="remnote_read_note", arguments=read, facts=shown
        )
