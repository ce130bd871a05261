"""A lecture is imported, revised, synced and reviewed, and the sync is taken back."""

import trio

from trio_bridge.cli.tour.agent import Agent, expect
from trio_bridge.testing import KnowledgeBase

_FIRST = """\
# Filtration
- Normal filtration rate >> 125 mL/min
- Low plasma albumin {{lowers}} the filtration rate
- Where is renin made? >> In the macula densa

# Hormones
- What does ADH act on? >> The collecting duct
"""
_REVISED = """\
# Filtration
- Normal filtration rate >> 125 mL/min
- Low plasma albumin {{raises}} the filtration rate

# Hormones
- Where is renin made? >> In the juxtaglomerular cells
- What does ADH act on? >> The collecting duct
- What does aldosterone retain? >> Sodium
"""
_HARD_CARD = "Where is renin made?"
_AGAIN, _GOOD = 0, 1
_DAY_MS = 86_400_000


async def revise_a_lecture(agent: Agent, notes: KnowledgeBase, file: trio.Path) -> None:
    """`file` is in the server's working directory. Cancelling cancels the call in flight."""
    show, kidney = agent.show, notes.add("Kidney", document=True).id
    source = {"path": file.name, "parent": "Kidney"}
    show.scene("A lecture", "You import it, and practise for a few days.")
    await file.write_text(_FIRST, encoding="utf-8")
    imported, took = await agent.succeed("remnote_import", **source)
    expect(imported["added"] == len([*notes.descendants(kidney)]), "every line", imported)
    show.success(f"added {imported['added']} notes", took)
    hard, before = _practise(notes), notes.outline(kidney)

    show.remark(f"You revise {file.name}, and ask what would change.")
    await file.write_text(_REVISED, encoding="utf-8")
    preview, _ = await agent.succeed("remnote_import", **source, sync=True, dryRun=True)
    expect(notes.outline(kidney) == before, "no change yet", notes.outline(kidney))
    show.diff(preview["diff"])

    synced, took = await agent.succeed("remnote_import", **source, sync=True)
    expect("juxtaglomerular" in notes.outline(kidney), "the new answer", synced)
    show.success("edited {edited}, moved {moved} and added {added}".format_map(synced), took)

    show.remark("What do I keep getting wrong?")
    failing, took = await agent.succeed("remnote_cards", within="Kidney", show="failing")
    expect([card["remId"] for card in failing["cards"]] == [hard], "the same card", failing)
    [card] = failing["cards"]
    show.success(f"{card['path']}: {card['headline']}", took)
    show.quote(f"It kept its history through the sync: {', '.join(card['lastGrades'])}")

    show.remark("Take that sync back.")
    _, took = await agent.succeed("remnote_undo", entry=synced["entry"])
    expect(notes.outline(kidney) == before, "the first lecture", notes.outline(kidney))
    show.success("every card is as it was", took)


def _practise(notes: KnowledgeBase) -> str:
    """Does the student's part, since the bridge never writes a review. Gives the card's id."""
    [card] = notes.titled(_HARD_CARD)
    now = notes.clock.timestamp() * 1000
    card.reviews["f"] = [
        {"date": now - days_ago * _DAY_MS, "score": score}
        for days_ago, score in ((3, _AGAIN), (2, _GOOD), (1, _AGAIN))
    ]
    return card.id
