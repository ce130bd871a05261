"""The resources: one declaration each. A resource is a tool's result under a URI."""

import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Literal
from urllib.parse import quote, unquote

from attrs import evolve, frozen

from trio_bridge.calls import Failure, NotFoundError, UnsupportedError, refuse
from trio_bridge.remnote import change_detection, completions
from trio_bridge.remnote.change_detection import Fingerprinter
from trio_bridge.results import to_text
from trio_bridge.server.completion import Suggest
from trio_bridge.server.quoting import abridge
from trio_bridge.server.rendering import fit_text, scrub
from trio_bridge.server.toolbox import Toolbox

SCHEME = "remnote://"
# It is repeated in a page that has more to come, where this much room is left.
MAX_URI_LENGTH = 2000

_PAGE_SIZE = 150
_LAST_LINE_CURSOR = re.compile(r"^cursor: (\S+)\n?\Z", re.MULTILINE)


@frozen(kw_only=True)
class Resource:
    """`uri` may end in one `{variable}`, which makes it a template.

    `read` gives one page, by default the result of `tool` with no arguments. The resource is on
    offer only where `tool` is.
    """

    uri: str
    name: str
    title: str
    description: str
    tool: str
    mime_type: str = "application/json"
    read: "Callable[[Toolbox, Address], Awaitable[str]] | None" = None
    suggest: Suggest | None = None
    # Subscribers hear when the plugin comes or goes, of each write, or when a look finds a change.
    changes: Literal["plugin", "writes"] | Fingerprinter | None = None

    @property
    def variable(self) -> str:
        return self.uri.partition("{")[2].removesuffix("}")

    @property
    def prefix(self) -> str:
        return self.uri.partition("{")[0]


@frozen
class Address:
    """A URI, parsed. `name` is the value of the template's variable."""

    resource: Resource
    name: str = ""
    cursor: str | None = None

    @property
    def uri(self) -> str:
        query = f"?cursor={quote(self.cursor, safe='')}" if self.cursor else ""
        return self.resource.prefix + quote(scrub(self.name), safe="") + query

    def at(self, cursor: object) -> str:
        """The URI of a later page."""
        return evolve(self, cursor=str(cursor)).uri

    async def read(self, toolbox: Toolbox) -> str:
        """One page. Raises `CallError`. Cancelling leaves nothing behind."""
        if self.resource.read is None:
            return (await toolbox.answer(self.resource.tool, {})).text
        return await self.resource.read(toolbox, self)


def locate(resources: Iterable[Resource], uri: str) -> Address:
    """Raises `NotFoundError`. Characters that a client left unencoded stand for themselves."""
    if len(uri) > MAX_URI_LENGTH:
        raise _unknown(f"A URI may have {MAX_URI_LENGTH:,} characters. Give the note's id.")
    path, _, cursor = uri.partition("?cursor=")
    known = []
    for resource in resources:
        name = path.removeprefix(resource.prefix)
        if path.startswith(resource.prefix) and bool(name) == bool(resource.variable):
            return Address(resource, _decode(name), _decode(cursor) or None)
        known.append(resource.uri)
    listed = f"The resources are: {', '.join(known)}." if known else "This server offers none."
    raise _unknown(f"There is no resource {abridge(uri)}. {listed}")


def _decode(part: str) -> str:
    try:
        return unquote(part, errors="strict")
    except UnicodeError:
        raise _unknown("A name in a URI must be percent-encoded as UTF-8.") from None


def _unknown(message: str) -> NotFoundError:
    return NotFoundError(Failure.REFUSED, scrub(message))


async def _page(toolbox: Toolbox, address: Address, **arguments: object) -> dict[str, Any]:
    return (await toolbox.answer(address.resource.tool, arguments)).structured or {}


def _with_next(page: dict[str, Any], address: Address, cursor: object) -> str:
    return to_text(page | {"nextUri": address.at(cursor)} if cursor else page)


async def _read_history(toolbox: Toolbox, address: Address) -> str:
    page = await _page(toolbox, address, before=address.cursor)
    return _with_next(page, address, page.get("nextBefore"))


async def _read_note(toolbox: Toolbox, address: Address) -> str:
    arguments = {"remId": address.name, "cursor": address.cursor}
    text = (await toolbox.answer(address.resource.tool, arguments)).text
    if more := _LAST_LINE_CURSOR.search(text):
        text = f"{text[: more.start()]}next: {address.at(more[1])}\n{more[0]}"
    return fit_text(text)


async def _read_tag(toolbox: Toolbox, address: Address) -> str:
    try:
        page = await _page(toolbox, address, tag=address.name, offset=address.cursor)
    except UnsupportedError:  # The plugin does not show a note's tags.
        arguments = {"tagRemId": address.name, "limit": _PAGE_SIZE}
        page = (await toolbox.answer("remnote_search_by_tag", arguments)).structured or {}
        caveat = "This plugin gives the documents around the tagged notes, not those notes."
        page["warnings"] = [caveat, *page.get("warnings", ())]
    return _with_next(page, address, page.get("nextOffset"))


async def _read_table(toolbox: Toolbox, address: Address) -> str:
    offset = address.cursor or "0"
    if not offset.isdecimal():
        raise refuse("This is not a table's cursor. Follow nextUri, or start again without one.")
    page = await _page(toolbox, address, tableRemId=address.name, offset=offset, limit=_PAGE_SIZE)
    seen = int(offset) + len(page["rows"])
    return _with_next(page, address, seen if page["rows"] and seen < page["totalRows"] else None)


NOTE = Resource(
    uri="remnote://note/{note}",
    name="note",
    title="A note's outline",
    description="A note and all below it, a line each, with ids and card backs. Give its id, "
    "exact title or path, percent-encoded.",
    tool="remnote_read_outline",
    mime_type="text/plain",
    read=_read_note,
    suggest=completions.note_names,
    changes=change_detection.of_note,
)

RESOURCES = (
    Resource(
        uri="remnote://status",
        name="status",
        title="Connection status",
        description="Whether RemNote is connected, what its plugin cannot do, and how to fix a "
        "problem.",
        tool="remnote_status",
        changes="plugin",
    ),
    Resource(
        uri="remnote://history",
        name="history",
        title="Recent writes",
        description="Recent writes from every window, with their outcomes and ids.",
        tool="remnote_history",
        read=_read_history,
        changes="writes",
    ),
    Resource(
        uri="remnote://guide",
        name="guide",
        title="Guide to the tools",
        description="Which tool for which job, flashcard syntax, and what to do after an error.",
        tool="remnote_get_playbook",
        mime_type="text/markdown",
    ),
    NOTE,
    Resource(
        uri="remnote://tag/{tag}",
        name="tag",
        title="A tag's notes",
        description="The notes that carry a tag. Give its id or name, percent-encoded.",
        tool="remnote_find",
        read=_read_tag,
        suggest=completions.tag_names,
        changes=change_detection.of_tag,
    ),
    Resource(
        uri="remnote://table/{table}",
        name="table",
        title="A table",
        description="A table's columns and rows. Give its id, exact title or path, "
        "percent-encoded.",
        tool="remnote_read_table",
        read=_read_table,
        suggest=completions.note_names,
        changes=change_detection.of_table,
    ),
)
