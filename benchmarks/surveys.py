"""The jobs of `benchmarks.jobs` that look over the notes and change none."""

import json
from collections import Counter

from benchmarks.notes import Student
from trio_bridge.testing.model.note import Reference


def _ids(listed):
    return [each["remId"] for each in listed]


def _course(s: Student):
    return [note for _, note in s.notes.descendants(s.course)]


async def find_words(agent, s: Student):
    found = json.loads(await agent.call("find", words="herring 14", within=s.course))
    expected = [n.id for n in _course(s) if "herring" in n.title and "14" in n.title]
    return "Find two words in the course", _ids(found["results"]) == expected


async def count_duplicates(agent, s: Student):
    found = json.loads(await agent.call("find", within=s.course, duplicates=True, countOnly=True))
    counts = Counter(note.title for note in _course(s)).values()
    return "Count its duplicates", found["total"] == sum(count for count in counts if count > 1)


async def failing_cards(agent, s: Student):
    found = json.loads(await agent.call("cards", within=s.course, show="failing"))
    failing = {n.id for n in _course(s) if n.reviews and n.reviews["f"][-1]["score"] == 0}
    right = found["totals"]["failing"] == len(failing) and set(_ids(found["cards"])) <= failing
    return "List its 20 worst cards", right and len(found["cards"]) == 20


async def overview(agent, s: Student):
    text = await agent.call("overview")
    line = f"- {len(_course(s)):,} {s.notes.notes[s.course].title} [{s.course}]"
    return "An overview of all the notes", text.splitlines()[1] == line and len(text) < 4000


async def count_changes(agent, s: Student):
    since = s.notes.clock.replace(day=1).date().isoformat()
    found = json.loads(await agent.call("find", changedSince=since, countOnly=True))
    return "Count all that changed this month", found["total"] == len(s.lecture) - 30


async def find_links(agent, s: Student):
    linking = [note.id for note in s.notes.children(s.heading)[:10]]
    for rem_id in linking:
        s.notes.retitle(rem_id, ("See ", Reference(s.inbox)))
    found = json.loads(await agent.call("find", linksTo="Inbox"))
    return "Find the 10 links to a note", _ids(found["results"]) == linking


# Each gives its name, and whether its answer was right. They follow the lecture's import.
ON_ANY_PLUGIN = (find_words, count_duplicates)
ONLY_BUNDLED = (failing_cards, overview, count_changes, find_links)
