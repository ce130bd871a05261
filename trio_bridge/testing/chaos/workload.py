"""The calls that agents make, each with what must be true of the notes once it is done."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from attrs import frozen

from trio_bridge.testing.chaos.drafting import SHARED_LINE, Draft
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
        if arguments.keys() == {"remId", "title"} and job.sometimes(0.7):
            job.undo(Fact("title", note, job.given[0].title))
    return arguments


def _append_journal(job: Draft) -> Arguments:
    return {
        "content": job.content(None, 3 if job.theme.minor >= 9 else 1),
        "timestamp": job.sometimes(),
    }


def _insert_children(job: Draft) -> Arguments:
    parent = job.parent()
    content = job.content(parent)
    arguments = {"parentRemId": job.spell(parent), "content": content}
    position = job.chance.choice(("first", "before", "after")) if job.sometimes(0.6, 15) else "last"
    if position in ("before", "after"):
        outermost = [line.split()[0] for line in content.splitlines() if line[0] != " "]
        arguments["siblingRemId"] = sibling = job.note(parent)
        pair = (sibling, outermost[-1]) if position == "before" else (outermost[0], sibling)
        job.expect("follows", *pair)
    return arguments | {"position": position}


def _replace_children(job: Draft) -> Arguments:
    parent = job.note()
    old = job.note(parent)
    job.expect("gone", old)
    if job.sometimes(since=13):
        job.undo_once_or_twice(Fact("rebuilt", old, parent))
    return {"parentRemId": parent, "content": job.content(parent)}


def _update_tags(job: Draft) -> Arguments:
    note = job.note("watched", "tag-todo")
    job.expect("tag", note, "study")
    job.expect("no tag", note, "todo")
    if job.sometimes(since=13):
        job.undo(Fact("no tag", note, "study"), Fact("tag", note, "todo"))
    return {
        "remId": job.spell(note),
        "addTagRemIds": ["tag-study"],
        "removeTagRemIds": ["tag-todo"],
    }


def _move_note(job: Draft) -> Arguments:
    note, parent = job.note(), job.parent()
    job.expect("parent", note, parent)
    if job.sometimes():
        job.undo(Fact("parent", note, "watched"))
    arguments = {"remId": job.spell(note), "newParentRemId": job.spell(parent), "dryRun": False}
    return arguments | ({"expectedOldParentRemId": "watched"} if job.sometimes() else {})


def _set_document_status(job: Draft) -> Arguments:
    note = job.note()
    job.expect("document", note)
    if job.sometimes():
        job.undo(Fact("no document", note))
    arguments = {"remId": job.spell(note), "isDocument": True, "dryRun": False}
    return arguments | ({"expectedOldRemType": "text"} if job.sometimes() else {})


def _set_property(job: Draft) -> Arguments:
    note, text = job.note(), job.mark()
    job.expect("cell", note, text)
    if job.sometimes():
        job.undo_once_or_twice(Fact("no cell", note, text))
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


def _long_job(job: Draft) -> Arguments:
    source, destination = job.note(), job.note()
    notes = [job.note(source) for _ in range(10)]

    def under(parent: str) -> list[Fact]:
        order = [Fact("after", note, previous) for previous, note in pairwise(notes)]
        return [*(Fact("parent", note, parent) for note in notes), *order]

    job.facts += under(destination)
    job.undo(*under(source))
    return {"changes": [{"remIds": notes, "moveTo": destination}], "dryRun": False}


def _long_import(job: Draft) -> Arguments:
    """A line under each of many headings takes a request for each."""
    root, lines = job.note(), []
    for _ in range(7):
        heading = job.note(root)
        lines += [job.given[-1].title, "  " + job.line(heading)[1]]
    return {"parent": root, "content": "\n".join(lines)}


def _shown(job: Draft) -> str:
    """Make a note that the result must show, and give its parent."""
    parent = job.note()
    job.expect("shown", job.note(parent))
    return parent


def _preview(job: Draft) -> Arguments:
    """It names the tags that it would make, and writes nothing."""
    names = job.chance.sample(("study", "todo", "never made"), 3)
    job.expect("says", "newTags", '["never made"]')
    return {"changes": [{"remIds": [job.note()], "addTags": names}]}


def _search(job: Draft) -> Arguments:
    if 6 <= job.theme.minor < 16:  # Here the bridge itself reads each hit's ancestors.
        job.note(job.note())
        return {"query": "given", "limit": 8, "ancestorDepth": 3}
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


def _same_line(arguments: Arguments, job: Draft) -> Arguments:
    job.expect("added", SHARED_LINE, "inbox")
    return arguments


@frozen
class Kind:
    """`action` is the request that does the tool's work, on the newest plugin.

    The same call of a `repeatable` kind after a success must add all that it adds once more.
    """

    tool: str
    draft: Callable[[Draft], Arguments]
    action: str
    weight: float = 1
    since: int = 0
    writes: bool = True
    repeatable: bool = False


# A tool that only newer plugins can take weighs more, so that each gets about the same share.
WRITES = (
    Kind("create_note", _create_note, "create_note", repeatable=True),
    Kind("update_note", _update_note, "update_note", repeatable=True),
    Kind("append_journal", _append_journal, "append_journal", repeatable=True),
    Kind("insert_children", _insert_children, "insert_children", repeatable=True),
    Kind("replace_children", _replace_children, "replace_children", 1.5, since=8),
    Kind("update_tags", _update_tags, "update_tags", 1.3, since=6),
    Kind("move_note", _move_note, "move_note", 3, since=16),
    Kind("set_document_status", _set_document_status, "set_document_status", 3, since=16),
    Kind("set_property", _set_property, "set_property", 5.5, since=17),
    Kind("import", _import, "insert_children", 1.4, since=7),
    Kind("organize", _organize, "update_tags"),
)
_read = partial(Kind, writes=False)
READS = (
    _read("organize", _preview, "search", 2),
    _read("read_outline", lambda job: {"remId": _shown(job)}, "read_note", since=7),
    _read("find", _find, "read_note", since=7),
    _read("get_playbook", lambda job: {}, "get_status", 0.3),
    _read("read_note", lambda job: {"remId": job.spell(_shown(job))}, "read_note"),
    _read("search", _search, "search"),
    _read("search_by_tag", _search_by_tag, "search_by_tag", since=6),
    _read("list_children", lambda job: {"parentRemId": _shown(job)}, "list_children", since=16),
    _read("read_table", _read_table, "read_table", since=11),
    _read("status", lambda job: {}, "get_status"),
    _read("history", lambda job: {"limit": 3}, "get_status", 0.5),
)
BY_TOOL = {kind.tool: kind for kind in WRITES}
TAGGING_WRITES = tuple(BY_TOOL[tool] for tool in ("create_note", "update_note", "organize"))
LONG_JOBS = (
    *[Kind("organize", _long_job, "move_note", since=16)] * 2,
    Kind("import", _long_import, "insert_children", since=16),
)
# Three different calls that add the very same line, so that a look can mix them up.
SAME_LINE = tuple(
    Kind(tool, partial(_same_line, arguments), tool)
    for tool, arguments in {
        "create_note": {"parentId": "inbox", "title": f"{SHARED_LINE} milk"},
        "update_note": {"remId": "inbox", "appendContent": f"{SHARED_LINE} milk"},
        "insert_children": {
            "parentRemId": "inbox",
            "content": f"{SHARED_LINE} milk",
            "position": "last",
        },
    }.items()
)


def last_jobs(windows: int) -> Iterator[Job]:
    """A write in each window, which must succeed once the faults are healed."""
    for window in range(windows):
        name = f"h{window + 1}"
        yield Job(
            name=name,
            at=0,
            window=window,
            tool="remnote_create_note",
            arguments={"title": f"{name}a"},
            writes=True,
            facts=(Fact("added", f"{name}a"),),
        )
