"""The demo's scenes. Each prints what the server answered, and checks it against the notes."""

from typing import TYPE_CHECKING, Any

import trio
from attrs import frozen

from trio_bridge.cli.narrator import Narrator
from trio_bridge.testing import Event, NeverApplied, ReplyLost, Reset, SimulatedPlugin

if TYPE_CHECKING:
    from mcp import Client

# Shorter than the default of 5 s, as the reader has to sit through it.
DEADLINE = 2

_TITLE = "Moons of Jupiter"
_CARDS = ("Largest >> Ganymede", "Most volcanic >> Io", "Icy ocean >> Europa")
_QUERIES = ("planets", "parallax", "telescope", "pancakes", "aurora")


class TourError(Exception):
    """The bridge did not do what the demo was about to say that it did."""


@frozen
class _Answer:
    text: str
    data: dict[str, Any] | None  # None if the call failed.
    started: float
    ended: float

    @property
    def seconds(self) -> float:
        return self.ended - self.started


class Tour:
    def __init__(self, client: "Client", plugin: SimulatedPlugin, narrator: Narrator) -> None:
        self._client = client
        self._plugin = plugin
        self._notes = plugin.notes
        self._show = narrator
        self._bundled = plugin.version == "bundled"

    async def run(self) -> None:
        """Raises `TourError` at the first surprise. Cancelling cancels the calls in flight."""
        await self._client.list_tools()  # As any agent does, and so that no timing includes it.
        rem_id = await self._six_tools()
        await self._timeout(rem_id)
        await self._disconnect()
        self._show.heading("Next", "The README shows how to give an agent your own notes.")

    async def _six_tools(self) -> str:
        show = self._show
        show.heading("1. Six tools", "An agent makes flashcards.")
        status, took = await self._succeed("remnote_status")
        _expect(status["connected"], "a connected plugin", status)
        show.success(f"connected to plugin {status['pluginVersion']}", took)

        made, took = await self._succeed(
            "remnote_create_note", title=_TITLE, parentId="Astronomy", content=_CARDS[0]
        )
        rem_id: str = made["remId"]
        self._expect_cards(rem_id, 1)
        show.success(f"made {rem_id} under {made['resolved'][0]['path']}", took)

        changed, took = await self._succeed(
            "remnote_update_note", remId=rem_id, appendContent=_CARDS[1], addTags=["study"]
        )
        self._expect_cards(rem_id, 2)
        show.success(f"changed {changed['titles'][0]}", took)

        found, took = await self._succeed("remnote_search", query="moons")
        hits = [(hit["remId"], [tag["name"] for tag in hit["tags"]]) for hit in found["results"]]
        _expect(hits == [(rem_id, ["study"])], "the new note, with its tag", found)
        show.success(f"found {found['results'][0]['title']}, tagged {hits[0][1][0]}", took)

        read, took = await self._succeed("remnote_read_note", remId=rem_id)
        _expect(read["content"] == self._notes.outline(rem_id), "both cards", read)
        show.success(read["title"], took)
        show.quote(read["content"])

        line = "Made cards on Jupiter's moons"
        entry, took = await self._succeed("remnote_append_journal", content=line, timestamp=False)
        written = self._notes.notes[entry["remId"]]
        _expect(written.title == line and written.parent, "a journal entry", entry)
        show.success(f"added to {self._notes.notes[str(written.parent)].title}", took)
        return rem_id

    async def _timeout(self, rem_id: str) -> None:
        self._show.heading("2. A timeout", "The plugin adds a card, but its reply is lost.")
        tool, arguments = "remnote_update_note", {"remId": rem_id, "appendContent": _CARDS[2]}
        self._show.call(tool, arguments)
        with self._plugin.fault(
            ReplyLost(action="rem.setText" if self._bundled else "insert_children")
        ):
            answer = await self._call(tool, arguments)
        _expect(answer.text.startswith("unknown:"), "an unknown outcome", answer.text)
        self._show.failure(answer.text, answer.seconds)

        again, took = await self._succeed(tool, "(the agent retries)", **arguments)
        _expect(again.get("replayed"), "a replay", again)
        self._expect_cards(rem_id, 3)
        self._show.success("replayed: true. Nothing was written twice, and RemNote holds:", took)
        self._show.quote(self._notes.outline(rem_id))

    async def _disconnect(self) -> None:
        count = len(_QUERIES)
        self._show.heading("3. A disconnect", f"The socket breaks with {count} calls in flight.")
        answers: list[_Answer] = []
        arrived = trio.Semaphore(0)

        def observe(event: Event) -> None:
            if event.kind == "fault" and isinstance(event.fault, NeverApplied):
                arrived.release()

        async def search(query: str) -> None:
            answers.append(await self._call("remnote_search", {"query": query}))

        self._plugin.observer = observe
        self._show.call("remnote_search", {}, f"for each of {', '.join(_QUERIES)}")
        with self._plugin.fault(
            NeverApplied(action="search.search" if self._bundled else "search")
        ):
            async with trio.open_nursery() as nursery:
                for query in _QUERIES:
                    nursery.start_soon(search, query)
                for _ in _QUERIES:
                    await arrived.acquire()
                broken = trio.current_time()
                self._plugin.fault(Reset())
        texts = {answer.text for answer in answers}
        _expect(len(texts) == 1 and "disconnected" in answers[0].text, "one disconnect", texts)
        self._show.failure(answers[0].text)
        last = max(answer.ended for answer in answers) - broken
        self._show.success(
            f"all {count} were cancelled together, with no wait for a deadline", last
        )

        await self._plugin.wait_connected()
        aside = f"(the plugin dialled again after {trio.current_time() - broken:.1f} s)"
        found, took = await self._succeed("remnote_search", aside, query=_QUERIES[-1])
        _expect(found["results"], "a result", found)
        self._show.success(f"found {found['results'][0]['title']}", took)

    async def _call(self, tool: str, arguments: dict[str, Any]) -> _Answer:
        started = trio.current_time()
        result = await self._client.call_tool(tool, arguments)
        text = "".join(part.text for part in result.content if part.type == "text")
        data = None if result.is_error else result.structured_content
        return _Answer(text, data, started, trio.current_time())

    async def _succeed(
        self, tool: str, aside: str = "", /, **arguments: Any
    ) -> tuple[dict[str, Any], float]:
        self._show.call(tool, arguments, aside)
        answer = await self._call(tool, arguments)
        if answer.data is None:
            raise TourError(f"{tool} answered: {answer.text}")
        return answer.data, answer.seconds

    def _expect_cards(self, rem_id: str, count: int) -> None:
        held = self._notes.outline(rem_id) if rem_id in self._notes.notes else None
        wanted = "".join(f"- {card}\n" for card in _CARDS[:count])
        _expect(held == wanted, f"RemNote to hold {wanted!r}", held)


def _expect(condition: object, wanted: str, got: object) -> None:
    if not condition:
        raise TourError(f"expected {wanted}, but got {got!r}")
