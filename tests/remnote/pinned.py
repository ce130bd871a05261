"""What every RemNote tool answers and sends, on each dialect of the classic plugin.

`python -m tests.remnote.pinned` rewrites the files in `pinned_results/`. Review the difference.
"""

import json
from pathlib import Path

import attrs
import trio
import trio.testing

from tests.support.notes import DIALECTS, system_on
from trio_bridge.testing import CallError, NeverApplied, PartlyApplied, ReplyLost

FOLDER = Path(__file__).parent / "pinned_results"


def call(tool, *faults, **arguments):
    return f"remnote_{tool}", arguments, faults


def undo_last():
    return call("undo", entry=None)


def cell(column, **value):
    return call("set_property", remId="moon", tagRemId="Films", propertyRemId=column, value=value)


CARDS = "Q >> A\n  nested"
ROWS = [{"title": title, "cells": {"year": "1931"}} for title in ("M", "Metropolis")]
FILING = [
    {"remIds": ["batter", "Planets", "nowhere"], "moveTo": "Inbox", "addTags": ["todo", "fresh"]},
    {"remIds": ["telescope"], "removeTags": ["todo"]},
]
TAGGING = [{"remIds": ["batter", "aurora"], "addTags": ["todo", "fresh"], "removeTags": ["study"]}]
OUTLINE = "- First\n- Planets\n  - Largest planet >> Saturn\n  - Rings >> [[Saturn]]\n- Last"

# Each scene starts from the sample notes, and its calls follow one another.
SCENES = {
    "status": [call("status"), call("history")],
    "search": [
        call("search", query="planet"),
        call("search", query="planet", limit=1),
        call("search", query="planet", includeContent=True),
        call("search", query="Parallax", contentMode="structured", view="compact"),
        call("search", query="Largest", ancestorDepth=1),
        call("search", query="planet", parentRemId="Planets"),
        call("search", query="planet", cursor="stale"),
        call("search_by_tag", tagRemId="todo", ancestorDepth=2),
        call("search_by_tag", tagRemId="tag-todo", resultMode="tagged", limit=1, ancestorDepth=1),
        call("search_by_tag", tagRemId="Planets"),
        call("search_by_tag", tagRemId="no such tag"),
    ],
    "read": [
        call("read_note", remId="astronomy"),
        call("read_note", remId="Astronomy > Planets", contentMode="structured"),
        call("read_note", remId="astronomy", depth=1, childLimit=2),
        call("read_note", remId="unit", contentMode="none", ancestorDepth=1),
        call("read_note", remId="inbox", contentMode="none", ancestorDepth=1),
        call("read_note", remId="planet"),
        call("read_note", NeverApplied(action="read_note"), remId="inbox"),
        call("list_children", parentRemId="Astronomy", limit=2, ancestorDepth=1),
        call("read_table", tableTitle="Films", limit=1, propertyFilter=["Year", "Length"]),
        call("read_table", tableRemId="films", offset=1),
        call("read_table", tableTitle="Nothing"),
        call("read_table", tableRemId="inbox"),
    ],
    "outline and find": [
        call("read_outline", remId="Astronomy"),
        call("read_outline", remId="kitchen", depth=1),
        call("read_outline", cursor="stale"),
        call("find", words="planet"),
        call("find", phrase="Jupiter", within="astronomy"),
        call("find", within="astronomy", cardsOnly=True),
        call("find", tag="todo"),
    ],
    "survey": [
        call("overview"),
        call("overview", within="astronomy"),
        call("cards", within="astronomy"),
        call("cards", within="astronomy", show="all"),
        call("find", within="astronomy", linksTo="parallax", countOnly=True),
    ],
    "create": [
        call("create_note", title="Top", content=CARDS, tags=["study", "new", "1. odd"]),
        call("create_note", title="1. Numbered", parentId="Inbox", tagRemIds=["tag-todo"]),
        call("create_note", content="one\ntwo", parentId="inbox"),
        call("create_note", content="tagged", parentId="inbox", tags=["AI"]),
        call("create_note", title="See [[id:planets]]", parentId="inbox", tags=["study"]),
        call("create_note", title="Document", asDocument=True),
        call("create_note", title="Orphan", parentId="nowhere"),
        call("create_note", title="Marked", tags=["*bold*"]),
        undo_last(),
        call("append_journal", content="Today"),
        call("append_journal", content="Tagged", timestamp=False, tagRemIds=["tag-study"]),
        call("history"),
    ],
    "update": [
        call("update_note", remId="rest", title="Q >> A", appendContent=CARDS, addTags=["new"]),
        undo_last(),
        call("update_note", remId="Pancakes", removeTags=["favourite", "absent"]),
        undo_last(),
        call("update_note", remId="Pancakes", title="By name"),
        call(
            "update_tags", remId="aurora", addTagRemIds=["tag-study"], removeTagRemIds=["tag-todo"]
        ),
        call("update_tags", remId="aurora", addTagRemIds=["nowhere"]),
        call("insert_children", parentRemId="Planets", content="last", position="last"),
        call("insert_children", parentRemId="planets", content="x", position="first"),
        call(
            "insert_children", parentRemId="inbox", content="x", position="after", siblingRemId="y"
        ),
        call("replace_children", parentRemId="inbox", content="not allowed"),
        call("history"),
    ],
    "replace": [
        call("replace_children", parentRemId="parallax", content=CARDS),
        undo_last(),
        call("replace_children", parentRemId="inbox", content="[[id:nowhere]]"),
        call("replace_children", parentRemId="Inbox", content=""),
    ],
    "move": [
        call("move_note", remId="Planets", newParentRemId="Inbox", ancestorDepth=1),
        call("move_note", remId="unit", newParentRemId="planets", ancestorDepth=1, dryRun=False),
        undo_last(),
        call("move_note", remId="trips", newParentRemId="inbox", ancestorDepth=2, dryRun=False),
        call(
            "move_note",
            remId="rest",
            newParentRemId="pancakes",
            position="before",
            siblingRemId="batter",
        ),
        call("move_note", remId="astronomy", newParentRemId="planets", dryRun=False),
        call("move_note", remId="rest", newParentRemId="inbox", expectedOldParentRemId="trips"),
        call(
            "move_note",
            ReplyLost(action="move_note"),
            remId="rest",
            newParentRemId="inbox",
            dryRun=False,
        ),
        call("move_note", remId="rest", newParentRemId="inbox", dryRun=False),
    ],
    "document and property": [
        call("set_document_status", remId="Parallax", isDocument=True),
        call("set_document_status", remId="parallax", isDocument=True, dryRun=False),
        undo_last(),
        call("set_document_status", remId="inbox", isDocument=True, dryRun=False),
        call("set_document_status", remId="inbox", isDocument=False, expectedOldRemType="text"),
        cell("Year", kind="text", text="1903"),
        undo_last(),
        cell("director", kind="rem_reference", remId="Planets"),
        cell("Year", kind="clear"),
        cell("Length", kind="clear"),
    ],
    "rows": [
        call("write_rows", table="films", rows=ROWS, dryRun=True),
        call("write_rows", table="films", rows=ROWS),
        call("read_table", tableTitle="Films", where={"Year": ">1925"}, view="compact"),
        call("write_rows", table="films", rows=[{"title": "M", "cells": {"Year": "soon"}}]),
    ],
    "edit": [
        call("edit", edits=[{"remId": "largest", "front": "Biggest planet"}], dryRun=True),
        call("edit", edits=[{"remId": "largest", "front": "Biggest planet"}]),
        undo_last(),
        call("edit", edits=[{"remId": "largest", "back": "Saturn"}]),
    ],
    "organize": [
        call("organize", changes=FILING),
        call("organize", changes=FILING, dryRun=False),
        call("history"),
        undo_last(),
        call("organize", changes=TAGGING),
        call("organize", changes=TAGGING, dryRun=False),
        undo_last(),
        call("undo", entry=99),
    ],
    "import": [
        call("import", parent="Astronomy", content=OUTLINE, dryRun=True),
        call("import", parent="Astronomy", content=OUTLINE),
        call("import", parent="inbox", content="Early\nReturn the borrowed telescope\nLate"),
        call("import", parent="inbox", content="- a\n    - b\n  - c"),
        call("history"),
    ],
    "repeat": [
        call(
            "update_note",
            ReplyLost(action="update_note"),
            ReplyLost(action="insert_children"),
            remId="inbox",
            appendContent="a\nb",
        ),
        call("update_note", remId="inbox", appendContent="a\nb"),
        call("create_note", NeverApplied(action="create_note"), title="Lost"),
        call("create_note", title="Lost"),
        call("create_note", title="Lost", force=True),
        call(
            "create_note",
            PartlyApplied(action="create_note"),
            title="Half",
            content="a\nb",
            parentId="trips",
        ),
        call("create_note", title="Half", content="a\nb", parentId="trips"),
        call("history"),
    ],
    "writes turned off": [
        call("update_note", remId="inbox", title="Refused"),
        call("organize", changes=TAGGING),
        call("organize", changes=TAGGING, dryRun=False),
    ],
}
SETTINGS = {
    "replace": {"accept_replace_operation": True},
    "writes turned off": {"accept_write_operations": False},
}


async def play(version, scene):
    """A line of JSON for each call. It keeps the order of a result's members."""
    lines, entry = [], 99
    async with system_on(version) as system:
        plugin = system.plugin
        plugin.settings = attrs.evolve(plugin.settings, **SETTINGS.get(scene, {}))
        for tool, arguments, faults in SCENES[scene]:
            if arguments == {"entry": None}:
                arguments = {"entry": entry}
            for fault in faults:
                system.fault(fault)
            before = len(plugin.requests)
            try:
                result = _steady(await system.call(tool, **arguments))
                entry = result.get("entry", entry) if isinstance(result, dict) else entry
            except CallError as error:
                result = str(error)
            system.heal()
            # Requests that run side by side arrive in any order.
            sent = sorted(
                [request.action, json.dumps(request.payload, sort_keys=True)]
                for request in list(plugin.requests)[before:]
            )
            sent = [{action: json.loads(payload)} for action, payload in sent]
            line = {"scene": scene, tool: arguments, "result": result, "sent": sent}
            lines.append(json.dumps(line, ensure_ascii=False))
    return lines


def _steady(result):
    """The result, less the values that differ between runs or releases."""
    if isinstance(result, list):
        return [_steady(each) for each in result]
    if not isinstance(result, dict):
        return result
    # A job tags several notes at once, in any order.
    if result.get("tool") == "remnote_organize":
        result["steps"].sort(key=lambda step: step["step"])
    if "reason" in result:
        result.get("remIds", []).sort()
    unsteady = ("statistics", "serverVersion", "ownerPid", "time")
    return {name: "…" if name in unsteady else _steady(value) for name, value in result.items()}


def main():
    FOLDER.mkdir(exist_ok=True)
    for dialect, version in DIALECTS.items():
        with (FOLDER / f"{dialect}.jsonl").open("w", encoding="utf-8", newline="\n") as file:
            for scene in SCENES:
                clock = trio.testing.MockClock(autojump_threshold=0)
                print(*trio.run(play, version, scene, clock=clock), sep="\n", file=file)


if __name__ == "__main__":
    main()
