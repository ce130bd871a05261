"""The MCP server: one for every transport and both protocol eras."""

from functools import partial
from typing import Any

import mcp_types as types
import trio
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from trio_bridge import __version__
from trio_bridge.calls import CallError
from trio_bridge.server.rendering import scrub
from trio_bridge.server.schema import describe
from trio_bridge.server.toolbox import Toolbox

Context = ServerRequestContext[Any]


def build_server(toolbox: Toolbox) -> Server[Any]:
    server: Server[Any] = Server(
        "trio-bridge",
        version=__version__,
        on_list_tools=partial(_list_tools, toolbox),
        on_call_tool=partial(_call_tool, toolbox),
    )
    # The default middleware makes tracing spans, which cost time and which nothing here exports.
    server.middleware.clear()
    return server


async def _list_tools(
    toolbox: Toolbox, context: Context, params: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    await trio.lowlevel.checkpoint()
    tools = [types.Tool.model_validate(describe(tool)) for tool in toolbox.tools]
    return types.ListToolsResult(tools=tools)


async def _call_tool(
    toolbox: Toolbox, context: Context, params: types.CallToolRequestParams
) -> types.CallToolResult:
    try:
        result = await toolbox.answer(params.name, params.arguments or {}, _Reporter(context))
    except CallError as error:
        # Text alone: some clients check structured content even in an error.
        return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
    return types.CallToolResult(
        content=[types.TextContent(text=result.text)], structured_content=result.structured
    )


class _Reporter:
    """One call's `Progress`. MCP requires each report to be further on than the last."""

    def __init__(self, context: Context) -> None:
        self._session = context.session
        self._done = float("-inf")

    async def __call__(self, done: float, total: float | None, message: str) -> None:
        if done > self._done:
            self._done = done
            await self._session.report_progress(done, total, scrub(message))
