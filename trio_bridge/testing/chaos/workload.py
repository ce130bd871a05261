"""The calls that agents make, each with what must be true of the notes once it is done.

Every piece of text carries a mark such as `j7b`, which no other job uses, so that its copies can
be counted. Jobs share parents and tags, but each overwrites only notes of its own.
"""

import random
import re
import string
from collections.abc import Callable, Iterator
from typing import Any

from attrs import frozen

from trio_bridge.testing.chaos.schedule import Fact, Given, Job

MARK = re.compile(r"\b[jh]\d+[a-z]\b")

# The last two can be made only under a placeholder, and found only through the journal.
NEW_TAGS = ("urgent", "cardiology", "exam prep", "1. first", "AI")
_PARENTS = {"inbox": "Inbox", "kitchen": "Kitchen", "tromso": "Trips > Tromsø in February"}
_WORDS = ("renal", "Tromsø", "心不全", "<b>x</b> & co", "</script>", "beta blocker", "it's")


class Draft:
    """A job in the making. `minor` is that of the plugin's version, as far as its agent knows."""

    def __init__(self, name: str, chance: random.Random, minor: int) -> None:
        self.name = name
        self.chance = chance
        self.minor = minor
        self.given: list[Given] = []
        self.facts: list[Fact] = []
        self.then: Job | None = None
        self._letters = iter(string.ascii_lowercase)

    def sometimes(self, share: float = 0.5, since: int = 0) -> bool:
        return self.minor >= since and self.chance.random() < share

    def expect(self, *fact: Any) -> None:
        self.facts.append(Fact(*fact))

    def mark(self) -> str:
        return self.name + next(self._letters)

    def note(self, parent: str = "watched", *tags: str) -> str:
        self.given.append(Given(self.mark(), parent, tags))
        return self.given[-1].id

    def parent(self) -> str:
        return self.chance.choice(list(_PARENTS))

    def spell(self, note: str) -> str:
        """The id, or now and then the title or path."""
        if not self.sometimes(0.2, since=7):
            return note
        return _PARENTS.get(note) or Given(note, None).title

    def line(self, under: str | None) -> tuple[str, str]:
        mark = self.mark()
        self.expect("added", mark, under)
        return mark, f"{mark} {self.chance.choice(_WORDS)}"

    def content(self, under: str | None, most: int = 3) -> str:
        lines: list[str] = []
        above = None
        for _ in range(self.chance.randint(1, most)):
            nested = above is not None and self.sometimes(0.4, since=9)
            mark, text = self.line(above if nested else under)
            above = above if nested else mark
            lines.append("  " * nested + text + " >> back" * self.sometimes(0.2, since=9))
        return "\n".join(lines)

    def tags(self, note: str) -> list[str]:
        names = self.chance.sample((*NEW_TAGS, "study", "todo"), self.chance.randint(1, 2))
        for name in names:
            self.expect("tag", note, name)
        return names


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
    if job.sometimes(0.4):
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
    if job.sometimes(0.4):
        arguments["addTags"] = job.tags(note)
    if job.sometimes(0.3):
        arguments["removeTags"] = ["favourite"]
        job.expect("no tag", note, "favourite")
    if job.sometimes() or len(arguments) == 1:
        arguments["title"] = f"{note} renamed"
        job.expect("title", note, arguments["title"])
    return arguments


def _append_journal(job: Draft) -> Arguments:
    return {"content": job.content(None, 3 if job.minor >= 9 else 1), "timestamp": job.sometimes()}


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
    return {
        "remId": job.spell(note),
        "addTagRemIds": ["tag-study"],
        "removeTagRemIds": ["tag-todo"],
    }


def _move_note(job: Draft) -> Arguments:
    note, parent = job.note(), job.parent()
    job.expect("parent", note, parent)
    arguments = {"remId": job.spell(note), "newParentRemId": job.spell(parent), "dryRun": False}
    return arguments | ({"expectedOldParentRemId": "watched"} if job.sometimes() else {})


def _set_document_status(job: Draft) -> Arguments:
    note = job.note()
    job.expect("document", note)
    arguments = {"remId": job.spell(note), "isDocument": True, "dryRun": False}
    return arguments | ({"expectedOldRemType": "text"} if job.sometimes() else {})


def _set_property(job: Draft) -> Arguments:
    note, text = job.note(), job.mark()
    job.expect("cell", note, text)
    cell = {"tagRemId": "films", "propertyRemId": job.chance.choice(("director", "Director"))}
    return {"remId": job.spell(note), **cell, "value": {"kind": "text", "text": text}}


def _shown(job: Draft, *tags: str) -> str:
    """Make a note that the result must show, and give its parent."""
    parent = job.note()
    job.expect("shown", job.note(parent, *tags))
    return parent


def _search(job: Draft) -> Arguments:
    _shown(job)
    return {"query": job.given[-1].id}


def _search_by_tag(job: Draft) -> Arguments:
    _shown(job, "films")
    job.facts.clear()  # Before 0.16 this gives the document around each tagged note.
    return {"tagRemId": "films", "limit": 3}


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
    Kind("set_property", _set_property, "set_property", 1, since=17),
    Kind("read_note", lambda job: {"remId": job.spell(_shown(job))}, "read_note", 3, writes=False),
    Kind("search", _search, "search", 1.5, writes=False),
    Kind("search_by_tag", _search_by_tag, "search_by_tag", 0.5, since=6, writes=False),
    Kind("list_children", lambda job: {"parentRemId": _shown(job)}, "list_children", 1, 16, False),
    Kind("read_table", _read_table, "read_table", 0.5, since=11, writes=False),
    Kind("status", lambda job: {}, "get_status", 1.5, writes=False),
    Kind("history", lambda job: {"limit": 3}, "get_status", 1, writes=False),
)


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


def last_jobs(windows: int) -> Iterator[Job]:
    """A write for each window and a read, which must succeed once the faults are healed."""
    for window in range(windows):
        mark = f"h{window + 1}a"
        yield Job(
            name=mark[:-1],
            at=0,
            window=window,
            tool="remnote_create_note",
            arguments={"title": mark},
            writes=True,
            facts=(Fact("added", mark),),
        )
    read, shown = {"remId": "inbox", "depth": 0}, (Fact("shown", "Inbox"),)
    yield Job(name="h0", at=0, window=0, tool="remnote_read_note", arguments=read, facts=shown)
