"""One call of each kind of write on the sample notes, and a way to compare what they leave."""

import re

from attrs import frozen

from tests.support.notes import system_on

TRASH = "trio-bridge trash"
_TIME = re.compile(r"\[\d+:\d\d:\d\d [AP]M\]")


@frozen
class Write:
    """`undo` makes the call an undo of this one, which has gone well."""

    tool: str
    arguments: dict
    undo: bool = False

    async def prepared(self, system):
        """The tool and the arguments to call."""
        if not self.undo:
            return self.tool, self.arguments
        done = await system.call(self.tool, **self.arguments)
        return "remnote_undo", {"entry": done["entry"]}


def _write(tool, undo=False, **arguments):
    return Write(f"remnote_{tool}", arguments, undo)


_REPLACING = {"parentRemId": "planets", "content": "Nearest >> Mercury\n  Small"}
_CELL = {"remId": "telescope", "tagRemId": "films", "propertyRemId": "Year"}
_CELL["value"] = {"kind": "text", "text": "1999"}
_RETITLING = {"remId": "revise", "title": "Learn [[Redshift]] {{soon}}"}
_FILING = {"changes": [{"remIds": ["trips", "rest"], "moveTo": "inbox", "addTags": ["later"]}]}
_EDITS = {
    "edits": [
        {
            "remId": "largest",
            "front": "# Big {{one}} <> [[Jove]]",
            "expect": "Largest planet >> Jupiter",
        },
        {"remId": "pancakes", "front": "Steps >>1."},
    ]
}
_TRASHING = {
    "changes": [{"remIds": ["Planets", "revise", "trips"], "trash": True}],
    "dryRun": False,
}
_INSERTING = {"parentRemId": "planets", "content": "Same\nSame\n  # Below #[[todo]]"}
_INSERTING |= {"position": "after", "siblingRemId": "largest"}
_ALIASES = {"remId": "parallax", "addAliases": ["Shift"], "removeAliases": ["Stellar parallax"]}

WRITES = {
    "create": _write(
        "create_note",
        title="Comets",
        content="Tail :: Ion gas\nParts >>>\n  Coma\nSee [[Oort]]",
        tags=["icy"],
        aliases=["Dirty snowballs"],
        asDocument=True,
    ),
    "insert": _write("insert_children", **_INSERTING),
    "journal": _write("append_journal", content="Woke\nAte\nSlept"),
    "import": _write(
        "import", parent="astronomy", content="Planets\n  A >> B\nMoons\n  Io\n  Titan"
    ),
    "update": _write(
        "update_note",
        remId="revise",
        title="Learn",
        appendContent="Monday",
        addTags=["study"],
        removeTags=["todo"],
    ),
    "retitle": _write("update_note", **_RETITLING),
    "aliases": _write("update_note", **_ALIASES),
    "move": _write("move_note", remId="planets", newParentRemId="astronomy", dryRun=False),
    "status": _write("set_document_status", remId="planets", isDocument=True, dryRun=False),
    "cell": _write("set_property", **_CELL),
    "organize": _write("organize", **_FILING, dryRun=False),
    "replace": _write("replace_children", **_REPLACING),
    "edit": _write("edit", **_EDITS),
    "trash": _write("organize", **_TRASHING),
    "undo edit": _write("edit", undo=True, **_EDITS),
    "undo trash": _write("organize", undo=True, **_TRASHING),
    "undo insert": _write("insert_children", undo=True, **_INSERTING),
    "undo aliases": _write("update_note", undo=True, **_ALIASES),
    "undo replace": _write("replace_children", undo=True, **_REPLACING),
    "undo retitle": _write("update_note", undo=True, **_RETITLING),
    "undo cell": _write("set_property", undo=True, **_CELL),
    "undo organize": _write("organize", undo=True, **_FILING, dryRun=False),
}


def picture(system, under=None, trash=True):
    """All that the notes hold, in order, less the ids of new notes and the time of day."""
    notes = system.notes

    def of(note):
        return {
            "text": (_TIME.sub("[time]", note.title), note.back),
            "card": (note.type, note.direction, note.card_item, note.practice, [*note.powerups]),
            "form": (note.document, note.font_size),
            "more": (notes.tag_names(note.id), [*note.aliases], {**note.values}),
            "children": picture(system, note.id),
        }

    found = [of(note) for note in notes.children(under) if trash or note.title != TRASH]
    return found if under else sorted(found, key=lambda note: note["text"][0])


def markers(system):
    return [note for note in system.notes.notes.values() if "triobridgemarker" in note.title]


def trashed(system):
    return [
        note for trash in system.notes.titled(TRASH) for note in system.notes.children(trash.id)
    ]


async def clean_run(write, version):
    """What the write leaves when nothing goes wrong, and each RemNote call that it makes."""
    async with system_on(version) as system:
        tool, arguments = await write.prepared(system)
        made = []
        system.plugin.calls.on_call = lambda request, method, args: made.append(method)
        await system.call(tool, **arguments)
        return picture(system), made
