"""One use or more of every RemNote tool, on the sample notes."""

import json

CARDS = """\
- # Stars
  - Sun :: Our **own** star, near [[Planets]]
    - mass ;; $2 \\times 10^{30}$ kg
  - Sirius is the {{brightest}} star
  - Two giants >>>
    - Rigel
    - Deneb
"""
YEAR = {"Year": "1979"}
FILING = [{"remIds": ["batter"], "moveTo": "Inbox", "addTags": ["todo", "fresh"]}]


def cell(**value):
    return {"remId": "moon", "tagRemId": "Films", "propertyRemId": "Year", "value": value}


def renaming(**changes):
    return {"remId": "parallax", **changes}


# A tool, its arguments, and words that its result must hold. An undo is of the write before it.
STEPS = [
    ("status", {}, '"bundled"'),
    ("get_playbook", {}, "remnote_search"),
    ("search", {"query": "hottest", "ancestorDepth": 1}, "Venus"),
    ("search", {"query": "planet", "parentRemId": "Planets"}, "Jupiter"),
    ("search_by_tag", {"tagRemId": "todo", "resultMode": "tagged"}, "aurora tour"),
    ("read_note", {"remId": "Astronomy > Parallax"}, "Stellar parallax"),
    ("list_children", {"parentRemId": "Pancakes"}, "Whisk flour"),
    ("read_table", {"tableTitle": "Films"}, "Fritz Lang"),
    ("read_outline", {"remId": "Astronomy"}, "Largest planet >> Jupiter"),
    ("find", {"within": "astronomy", "cardsOnly": True}, "Arcsecond"),
    ("find", {"linksTo": "Parallax"}, "Revise"),
    ("overview", {}, "6 Astronomy"),
    ("cards", {"show": "new"}, "Hottest planet >> Venus"),
    ("create_note", {"title": "腎臓 🪐", "content": "Q >> A", "tags": ["new"]}, "腎臓 🪐"),
    ("update_note", renaming(title="Shift", addAliases=["Wobble"]), "parallax"),
    ("update_note", renaming(removeAliases=["Stellar parallax"]), "parallax"),
    ("append_journal", {"content": "Saw Saturn", "timestamp": False}, "Saw Saturn"),
    ("insert_children", {"parentRemId": "planets", "content": "Io", "position": "first"}, "Io"),
    ("update_tags", {"remId": "aurora", "removeTagRemIds": ["tag-todo"]}, "aurora"),
    ("move_note", {"remId": "tromso", "newParentRemId": "inbox", "dryRun": False}, "tromso"),
    ("set_document_status", {"remId": "planets", "isDocument": True, "dryRun": False}, "planets"),
    (
        "write_rows",
        {"table": "Films", "rows": [{"title": "M", "cells": {"Year": "1931"}}]},
        "added",
    ),
    ("set_property", cell(kind="clear"), "moon"),
    ("set_property", cell(kind="text", text="1903"), "moon"),
    ("write_rows", {"table": "Films", "rows": [{"title": "Alien", "cells": YEAR}]}, "entry"),
    ("read_table", {"tableTitle": "Films"}, "1979"),
    ("import", {"parent": "Astronomy", "content": CARDS}, "astronomy"),
    ("read_outline", {"remId": "Astronomy > Stars"}, "Sirius is the {{brightest}} star"),
    ("edit", {"edits": [{"remId": "hottest", "back": "{{Venus}}, by far"}]}, "edited"),
    ("read_outline", {"remId": "planets"}, "Hottest planet >> {{Venus}}, by far"),
    ("organize", {"changes": [{"remIds": ["trips"], "trash": True}], "dryRun": False}, "trashed"),
    ("undo", {}, "restored"),
    ("organize", {"changes": FILING, "dryRun": False}, "entry"),
    ("undo", {}, "entry"),
    ("replace_children", {"parentRemId": "planets", "content": "Pluto"}, "Pluto"),
    ("undo", {}, "entry"),
    ("replace_children", {"parentRemId": "pancakes", "content": "Buy them"}, "Buy them"),
    ("history", {}, "remnote_replace_children"),
]


async def play(call):
    """`call` gives a tool's JSON or text, and raises if the tool fails."""
    for tool, arguments, words in STEPS:
        if tool == "undo":
            arguments = {"entry": (await call("remnote_history"))["entries"][0]["entry"]}
        result = json.dumps(await call(f"remnote_{tool}", **arguments), ensure_ascii=False)
        assert words in result, (tool, result)
