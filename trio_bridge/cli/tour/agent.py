"""The demo's agent, which makes real tool calls and has them printed."""

from typing import TYPE_CHECKING, Any

import trio
from attrs import frozen

from trio_bridge.cli.tour.narrator import Narrator

if TYPE_CHECKING:
    from mcp import Client


class TourError(Exception):
    """The bridge did not do what the demo was about to say that it did."""


@frozen
class Answer:
    text: str
    data: dict[str, Any] | None  # None if the call failed.
    started: float
    ended: float

    @property
    def seconds(self) -> float:
        return self.ended - self.started


@frozen
class Agent:
    _client: "Client"
    show: Narrator

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        """Prints nothing. Cancelling cancels the tool call."""
        started = trio.current_time()
        result = await self._client.call_tool(tool, arguments)
        text = "".join(part.text for part in result.content if part.type == "text")
        data = None if result.is_error else result.structured_content
        return Answer(text, data, started, trio.current_time())

    async def succeed(
        self, tool: str, aside: str = "", /, **arguments: Any
    ) -> tuple[dict[str, Any], float]:
        """Prints the call, and gives its result and seconds. Cancelling cancels the tool call."""
        self.show.call(tool, arguments, aside)
        answer = await self.call(tool, arguments)
        if answer.data is None:
            raise TourError(f"{tool} answered: {answer.text}")
        return answer.data, answer.seconds


def expect(condition: object, wanted: str, got: object) -> None:
    if not condition:
        raise TourError(f"expected {wanted}, but got {got!r}")
