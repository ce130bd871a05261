"""An inbox and some projects to file it under."""

from tests.support.notes import writes_sent
from trio_bridge.testing import KnowledgeBase, SimulatedPlugin, open_system


def desk(items=6, version="0.17.0", note_cost=0.0, **options):
    """The items are i0, i1... under `inbox`. The projects p0 to p4 hold k0 to k4, one each."""
    notes = KnowledgeBase()
    notes.add("Inbox", id="inbox", document=True)
    notes.add("Projects", id="projects", document=True)
    notes.add("study", id="study")
    for n in range(5):
        notes.add(f"Project {n}", "projects", id=f"p{n}")
        notes.add("Kept", f"p{n}", id=f"k{n}")
    for n in range(items):
        notes.add(f"Item number{n}", "inbox", id=f"i{n}")
    return open_system(SimulatedPlugin(version, notes, note_cost=note_cost), **options)


def move(notes, parent):
    return {"remIds": notes.split(), "moveTo": parent}


def items(count):
    return [f"i{n}" for n in range(count)]


async def organize(system, *changes):
    return await system.call("remnote_organize", changes=list(changes), dryRun=False)


async def undo(system, result):
    return await system.call("remnote_undo", entry=result["entry"])


def under(system, parent):
    return " ".join(note.id for note in system.notes.children(parent))


def state(system):
    """Every note's place, tags and status."""
    return {
        note.id: (under(system, note.id), note.parent, sorted(note.tags), note.document)
        for note in system.notes.notes.values()
    }


def named(groups, words):
    """The notes in those of a result's groups whose reason has these words."""
    found = [group for group in groups if words in group["reason"]]
    assert found, groups
    return sorted(rem_id for group in found for rem_id in group.get("remIds", ()))


def moves_sent(system):
    return [r.payload["remId"] for r in writes_sent(system) if r.action == "move_note"]
