"""The MCP server: one for every transport and both protocol eras."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

import mcp_types as types
import trio
from mcp.server.context import CallNext, HandlerResult
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from trio_bridge import __version__
from trio_bridge.calls import CallError, Failure, NotFoundError
from trio_bridge.remnote.runner import Notes
from trio_bridge.server import guide, roots
from trio_bridge.server.catalogue import Catalogue
from trio_bridge.server.changes import Changes
from trio_bridge.server.guide import limits
from trio_bridge.server.notifications import Context, Notifier, Reporter, log_level, logged
from trio_bridge.server.prompts import PROMPTS, Prompt
from trio_bridge.server.rendering import scrub
from trio_bridge.server.resources import MAX_URI_LENGTH, RESOURCES, Resource
from trio_bridge.server.toolbox import Toolbox

Transport = Callable[[Server[Any], Callable[[], None]], Awaitable[None]]
"""Serves clients until cancelled. It may stop the process by calling its second argument."""

Params = TypeVar("Params")
Answer = TypeVar("Answer")
Handler = Callable[[Context, Params], Awaitable[Answer]]

# The modern era retired this code in favour of INVALID_PARAMS.
_LEGACY_RESOURCE_NOT_FOUND = -32002
_GREETINGS = ("initialize", "server/discover")


@asynccontextmanager
async def open_mcp_server(
    toolbox: Toolbox,
    notes: Notes | None = None,
    resources: Iterable[Resource] = RESOURCES,
    prompts: Iterable[Prompt] = PROMPTS,
) -> AsyncIterator[Server[Any]]:
    """A server for any number of sessions. Leaving or cancelling the block ends all subscriptions.

    What sessions share lives here, not in the SDK's lifespan, which a stream enters for each.
    """
    async with trio.open_nursery() as nursery:
        changes = Changes(notes, nursery)
        if notes is not None:
            await nursery.start(changes.follow_link)
        catalogue = Catalogue(toolbox, notes, resources, prompts)
        server = _build(toolbox, catalogue, Notifier(catalogue.resources, changes, nursery))
        # This replaces the default, whose tracing spans cost time and are exported nowhere.
        server.middleware = [] if notes is None else [partial(_with_limits, notes)]
        yield server
        nursery.cancel_scope.cancel()


def _build(toolbox: Toolbox, catalogue: Catalogue, notifier: Notifier) -> Server[Any]:
    server: Server[Any] = Server(
        "trio-bridge",
        version=__version__,
        instructions=guide.instructions(toolbox.listed),
        lifespan=notifier.open_session,
        # No argument travels in a header. Without this, each modern HTTP call lists the tools.
        get_tool_input_schema=lambda name: None,
        on_list_tools=partial(_list_tools, toolbox),
        on_call_tool=partial(_call_tool, toolbox),
        on_list_resources=catalogue.list_resources,
        on_list_resource_templates=catalogue.list_templates,
        on_read_resource=_with_protocol_errors(catalogue.read_resource),
        on_subscribe_resource=_with_protocol_errors(notifier.subscribe),
        on_unsubscribe_resource=notifier.unsubscribe,
        on_subscriptions_listen=_with_protocol_errors(notifier.listen),
        on_list_prompts=catalogue.list_prompts,
        on_get_prompt=_with_protocol_errors(catalogue.get_prompt),
        on_completion=catalogue.complete,
    )
    # Given to the constructor, this handler would bring a deprecation warning on stderr.
    server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, notifier.set_level)
    return server


async def _with_limits(notes: Notes, context: Context, call_next: CallNext) -> HandlerResult:
    """The SDK fixes the instructions as the server starts, when no plugin is attached yet."""
    result = await call_next(context)
    if context.method in _GREETINGS and isinstance(result, dict):
        text = result["instructions"] + "\n"
        text += await limits.section(notes, guide.INSTRUCTIONS_LENGTH - len(text))
        return result | {"instructions": text}
    return result


def _with_protocol_errors(handler: Handler[Params, Answer]) -> Handler[Params, Answer]:
    """Only a tool's failure is a result. Any other request fails with a JSON-RPC error."""

    async def handle(context: Context, params: Params) -> Answer:
        try:
            return await handler(context, params)
        except CallError as error:
            raise _protocol_error(context, error, getattr(params, "uri", None)) from None

    return handle


def _protocol_error(context: Context, error: CallError, uri: str | None) -> MCPError:
    if isinstance(error, NotFoundError) and uri is not None:
        modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        code = types.INVALID_PARAMS if modern else _LEGACY_RESOURCE_NOT_FOUND
        return MCPError(code, error.message, {"uri": scrub(uri[:MAX_URI_LENGTH])})
    code = types.INVALID_PARAMS if error.failure is Failure.REFUSED else types.INTERNAL_ERROR
    return MCPError(code, scrub(str(error)))


async def _list_tools(
    toolbox: Toolbox, context: Context, params: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    await trio.lowlevel.checkpoint()
    tools = [types.Tool.model_validate(entry) for entry in toolbox.listing()]
    return types.ListToolsResult(tools=tools)


async def _call_tool(
    toolbox: Toolbox, context: Context, params: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    arguments, ask = params.arguments or {}, partial(roots.ask, context, params)
    answer = partial(toolbox.answer, params.name, arguments, Reporter(context), ask)
    try:
        result = await (logged(context, params.name, answer) if log_level(context) else answer())
    except roots.RootsNeededError:
        return roots.question()
    except CallError as error:
        # Text alone: some clients check structured content even in an error.
        return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
    return types.CallToolResult(
        content=[types.TextContent(text=result.text)], structured_content=result.structured
    )
