"""A reply that is lost, and a socket that breaks. Cancelling cancels the calls in flight."""

import trio

from trio_bridge.cli.tour.agent import Agent, Answer, expect
from trio_bridge.cli.tour.everyday import CARDS, expect_cards
from trio_bridge.testing import Event, NeverApplied, ReplyLost, Reset, SimulatedPlugin

# Shorter than the default of 5 s, as the reader has to sit through it.
DEADLINE = 2

_QUERIES = ("planets", "parallax", "telescope", "pancakes", "aurora")


async def lose_a_reply(agent: Agent, plugin: SimulatedPlugin, rem_id: str) -> None:
    show = agent.show
    show.scene("A timeout", "The plugin adds a card, but its reply is lost.")
    tool, arguments = "remnote_update_note", {"remId": rem_id, "appendContent": CARDS[2]}
    show.call(tool, arguments)
    action = "rem.setText" if plugin.version == "bundled" else "insert_children"
    with plugin.fault(ReplyLost(action=action)):
        answer = await agent.call(tool, arguments)
    expect(answer.text.startswith("unknown:"), "an unknown outcome", answer.text)
    show.failure(answer.text, answer.seconds)

    again, took = await agent.succeed(tool, "(the agent retries)", **arguments)
    expect(again.get("replayed"), "a replay", again)
    expect_cards(plugin.notes, rem_id, 3)
    show.success("replayed: true. Nothing was written twice, and RemNote holds:", took)
    show.quote(plugin.notes.outline(rem_id))


async def break_the_socket(agent: Agent, plugin: SimulatedPlugin) -> None:
    show, count = agent.show, len(_QUERIES)
    show.scene("A disconnect", f"The socket breaks with {count} calls in flight.")
    answers: list[Answer] = []
    arrived = trio.Semaphore(0)

    def observe(event: Event) -> None:
        if event.kind == "fault" and isinstance(event.fault, NeverApplied):
            arrived.release()

    async def search(query: str) -> None:
        answers.append(await agent.call("remnote_search", {"query": query}))

    plugin.observer = observe
    show.call("remnote_search", {}, f"for each of {', '.join(_QUERIES)}")
    action = "search.search" if plugin.version == "bundled" else "search"
    with plugin.fault(NeverApplied(action=action)):
        async with trio.open_nursery() as nursery:
            for query in _QUERIES:
                nursery.start_soon(search, query)
            for _ in _QUERIES:
                await arrived.acquire()
            broken = trio.current_time()
            plugin.fault(Reset())
    texts = {answer.text for answer in answers}
    expect(len(texts) == 1 and "disconnected" in answers[0].text, "one disconnect", texts)
    show.failure(answers[0].text)
    last = max(answer.ended for answer in answers) - broken
    show.success(f"all {count} were cancelled together, with no wait for a deadline", last)

    await plugin.wait_connected()
    aside = f"(the plugin dialled again after {trio.current_time() - broken:.1f} s)"
    found, took = await agent.succeed("remnote_search", aside, query=_QUERIES[-1])
    expect(found["results"], "a result", found)
    show.success(f"found {found['results'][0]['title']}", took)
