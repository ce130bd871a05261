"""Six tools that work on either plugin."""

from trio_bridge.cli.tour.agent import Agent, expect
from trio_bridge.testing import KnowledgeBase

CARDS = ("Largest >> Ganymede", "Most volcanic >> Io", "Icy ocean >> Europa")
_TITLE = "Moons of Jupiter"


async def make_cards(agent: Agent, notes: KnowledgeBase) -> str:
    """Gives the id of a note with two of `CARDS`. Cancelling cancels the call in flight."""
    show = agent.show
    show.scene("Everyday tools", "An agent makes flashcards.")
    status, took = await agent.succeed("remnote_status")
    expect(status["connected"], "a connected plugin", status)
    show.success(f"connected to plugin {status['pluginVersion']}", took)

    made, took = await agent.succeed(
        "remnote_create_note", title=_TITLE, parentId="Astronomy", content=CARDS[0]
    )
    rem_id: str = made["remId"]
    expect_cards(notes, rem_id, 1)
    show.success(f"made {rem_id} under {made['resolved'][0]['path']}", took)

    changed, took = await agent.succeed(
        "remnote_update_note", remId=rem_id, appendContent=CARDS[1], addTags=["study"]
    )
    expect_cards(notes, rem_id, 2)
    show.success(f"changed {changed['titles'][0]}", took)

    found, took = await agent.succeed("remnote_search", query="moons")
    hits = [(hit["remId"], [tag["name"] for tag in hit["tags"]]) for hit in found["results"]]
    expect(hits == [(rem_id, ["study"])], "the new note, with its tag", found)
    show.success(f"found {found['results'][0]['title']}, tagged {hits[0][1][0]}", took)

    read, took = await agent.succeed("remnote_read_note", remId=rem_id)
    expect(read["content"] == notes.outline(rem_id), "both cards", read)
    show.success(read["title"], took)
    show.quote(read["content"])

    line = "Made cards on Jupiter's moons"
    entry, took = await agent.succeed("remnote_append_journal", content=line, timestamp=False)
    written = notes.notes[entry["remId"]]
    expect(written.title == line and written.parent, "a journal entry", entry)
    show.success(f"added to {notes.notes[str(written.parent)].title}", took)
    return rem_id


def expect_cards(notes: KnowledgeBase, rem_id: str, count: int) -> None:
    held = notes.outline(rem_id) if rem_id in notes.notes else None
    wanted = "".join(f"- {card}\n" for card in CARDS[:count])
    expect(held == wanted, f"RemNote to hold {wanted!r}", held)
