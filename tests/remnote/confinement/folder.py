"""A folder to be confined to, among notes that carry a mark in all that must not show."""

import contextlib
import json

import attrs

from trio_bridge.testing import CallError, KnowledgeBase, SimulatedPlugin, open_system

MARK = "qzx"


def _note(rem_id, parent, text, **more):
    return {"id": rem_id, "parent": parent, "text": text, **more}


def _card(rem_id, parent, front, back, **more):
    lapses = {"f": [{"date": 1768000000000 + day, "score": 0} for day in range(3)]}
    return _note(rem_id, parent, front, back=back, direction="forward", reviews=lapses, **more)


def _row(rem_id, parent, text, dose):
    return _note(rem_id, parent, text, tags=["doses"], values={"dose": dose})


SHOWN = [
    _note("exam", None, "exam"),
    _note("doses", None, "Doses"),
    _note("dose", "doses", "Dose", propertyType="text"),
    _note("route", "doses", "Route", propertyType="single_select"),
    _note("oral", "route", "Oral"),
    # The folder is no document, so the document around its notes lies outside.
    _note("folder", "qzx-year", "Pharmacology", tags=["exam"]),
    _note("drugs", "folder", "Drugs"),
    _card("lithium", "drugs", "Lithium", "A mood stabiliser", tags=["exam"]),
    _note("see", "drugs", ["See ", {"ref": "lithium"}]),
    _note("spare", "folder", "Spare"),
    _note("scrap", "spare", "Scrap"),
    _row("aspirin", "folder", "Aspirin", "75 mg"),
]
ABOVE = [
    _note("qzx-school", None, "School qzx"),
    _note("qzx-year", "qzx-school", "Year qzx", document=True),
]
PRIVATE = [
    _note("private", None, "Private qzx", document=True, aliases=["Alias qzx"]),
    _note("diary", None, "Diary", document=True, back="Back qzx", direction="forward"),
    _note("qzx-session", "diary", "Session"),
    _card("secret", "qzx-session", "Lithium qzx", "Therapy qzx", tags=["exam", "qzx-tag"]),
    _card("qzx-namesake", "private", "Lithium", "Namesake qzx"),
    _note("qzx-link", "private", ["Link qzx ", {"ref": "lithium"}]),
    _note("qzx-tag", None, "Tag qzx"),
    _note("qzx-top", None, "Drugs"),
    _note("qzx-sibling", "qzx-year", "Sibling qzx"),
    _note("qzx-remark", "doses", "Remark qzx"),
    _note("qzx-under-tag", "exam", "Under a tag qzx"),
    _row("qzx-row", "private", "Aspirin qzx", "Cell qzx"),
    _note("moods", None, "Moods"),
    _note("qzx-mood", "moods", "Column qzx", propertyType="text"),
    _note("qzx-monday", "private", "Monday qzx", tags=["moods"], values={"qzx-mood": "Low qzx"}),
    _note("qzx-today", None, "January 15th, 2026", daily="2026-01-15", document=True),
    _note("qzx-entry", "qzx-today", "Entry qzx"),
]


@contextlib.asynccontextmanager
async def confined(version="bundled", private=PRIVATE, **flags):
    """Gives the system, whose owner is not confined, and a guest that is."""
    document = {"clock": "2026-01-15T09:30:00", "notes": ABOVE + SHOWN + private}
    plugin = SimulatedPlugin(version, KnowledgeBase.from_json(document))
    if not version.startswith("bundled"):
        plugin.settings = attrs.evolve(plugin.settings, accept_replace_operation=True)
    async with open_system(plugin) as system:
        yield system, await system.open_window(**flags or {"within": ["folder"]})


def outside(system):
    """All that the notes outside the folder hold, and their children."""
    notes = system.notes
    return {
        each["id"]: repr((notes.notes[each["id"]], [n.id for n in notes.children(each["id"])]))
        for each in ABOVE + PRIVATE
    }


async def said(window, tool, /, **arguments):
    """A call's result or its error, as text."""
    try:
        return json.dumps(await window.call(tool, **arguments))
    except CallError as error:
        return str(error)
