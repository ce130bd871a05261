"""How a tool is declared. One declaration yields its schema, its validation and its docs."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from attrs import field, frozen

from trio_bridge.calls import Progress
from trio_bridge.server.file_access import FileAccess

if TYPE_CHECKING:
    from trio_bridge.kagi.client import Kagi
    from trio_bridge.remnote.runner import Notes

Arguments = TypeVar("Arguments")


@frozen
class About:
    """Describes one argument: `limit: Annotated[int, About("How many.", 1, 150)] = 50`.

    The bounds limit a number's value, a string's length or a list's length.
    """

    description: str
    minimum: int | None = None
    maximum: int | None = None
    format: str | None = None  # JSON Schema's, such as "uri". The tool itself must check it.


@frozen
class Call:
    """What a running tool may use."""

    _notes: "Notes | None"
    progress: Progress
    kagi: "Kagi"
    tool: str
    listed: frozenset[str]  # The names of the tools that the client is told of.
    read_only: bool
    files: FileAccess

    @property
    def notes(self) -> "Notes":
        assert self._notes is not None, "a server without RemNote offers no tool that needs it"
        return self._notes


@frozen(kw_only=True)
class Tool(Generic[Arguments]):
    """`arguments` is a frozen attrs class, whose snake_case fields are camelCase on the wire.

    `run` returns an attrs instance or a dict of plain values, which goes out as JSON, or a string,
    which goes out as text alone. It fails by raising `CallError`.
    """

    name: str
    title: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Call, Arguments], Awaitable[Any]]
    effect: Literal["reads", "adds", "overwrites"] = "reads"
    idempotent: bool = False
    # Whether it reaches beyond the user's own notes, to the web.
    open_world: bool = False
    # Arguments that other servers take and we do not, each with the reason that a caller gets.
    unsupported: dict[str, str] = field(factory=dict)

    @property
    def writes(self) -> bool:
        return self.effect != "reads"
