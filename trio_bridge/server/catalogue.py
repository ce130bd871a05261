"""Answers MCP's requests about resources and prompts, from their declarations.

Cancelling any of these requests leaves nothing behind.
"""

from collections.abc import Iterable
from typing import Any

import mcp_types as types

from trio_bridge.calls import refuse
from trio_bridge.remnote.runner import Notes
from trio_bridge.server.completion import Suggest, complete
from trio_bridge.server.notifications import Context
from trio_bridge.server.prompts import Attachment, Prompt
from trio_bridge.server.quoting import abridge
from trio_bridge.server.rendering import scrub
from trio_bridge.server.resources import Resource, locate
from trio_bridge.server.toolbox import Toolbox

_MAX_COMPLETIONS = 100  # MCP's limit.


class Catalogue:
    """Offers what its tools allow. Cancelling any of its handlers leaves nothing behind."""

    def __init__(
        self,
        toolbox: Toolbox,
        notes: Notes | None,
        resources: Iterable[Resource],
        prompts: Iterable[Prompt],
    ) -> None:
        self._toolbox = toolbox
        self._notes = notes
        self.resources = [each for each in resources if each.tool in toolbox.offered]
        self._prompts = {each.name: each for each in prompts if each.tools <= toolbox.listed}

    async def list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        listed = [types.Resource(uri=r.uri, **_about(r)) for r in self.resources if not r.variable]
        return types.ListResourcesResult(resources=listed)

    async def list_templates(
        self, context: Context, params: object
    ) -> types.ListResourceTemplatesResult:
        templates = [resource for resource in self.resources if resource.variable]
        listed = [types.ResourceTemplate(uri_template=t.uri, **_about(t)) for t in templates]
        return types.ListResourceTemplatesResult(resource_templates=listed)

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        address = locate(self.resources, params.uri)
        text = await address.read(self._toolbox)
        page = Attachment(scrub(params.uri), address.resource.mime_type, text)
        return types.ReadResourceResult(contents=[_contents(page)])

    async def list_prompts(self, context: Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=list(map(_listing, self._prompts.values())))

    async def get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if (prompt := self._prompts.get(params.name)) is None:
            offered = ", ".join(self._prompts) or "none"
            raise refuse(f"There is no prompt `{abridge(params.name)}`. On offer: {offered}.")
        instructions, attachments = await prompt.fill(self._toolbox, params.arguments or {})
        parts: list[types.ContentBlock] = [types.TextContent(text=instructions)]
        parts += [types.EmbeddedResource(resource=_contents(each)) for each in attachments]
        messages = [types.PromptMessage(role="user", content=part) for part in parts]
        return types.GetPromptResult(description=prompt.description, messages=messages)

    async def complete(
        self, context: Context, params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        """Never fails: what is not known has no completions."""
        values = []
        if self._notes and (suggest := self._suggester(params)):
            values = await complete(self._notes, suggest, params.argument.value)
        has_more = len(values) > _MAX_COMPLETIONS
        completion = types.Completion(values=values[:_MAX_COMPLETIONS], has_more=has_more)
        return types.CompleteResult(completion=completion)

    def _suggester(self, params: types.CompleteRequestParams) -> Suggest | None:
        if isinstance(params.ref, types.PromptReference):
            prompt = self._prompts.get(params.ref.name)
            known = {each.name: each.suggest for each in (prompt.arguments if prompt else ())}
        else:
            known = {r.variable: r.suggest for r in self.resources if r.uri == params.ref.uri}
        return known.get(params.argument.name)


def _about(resource: Resource) -> dict[str, Any]:
    return {
        "name": resource.name,
        "title": resource.title,
        "description": resource.description,
        "mime_type": resource.mime_type,
    }


def _contents(page: Attachment) -> types.TextResourceContents:
    return types.TextResourceContents(uri=page.uri, mime_type=page.mime_type, text=page.text)


def _listing(prompt: Prompt) -> types.Prompt:
    arguments = [
        types.PromptArgument(
            name=each.name,
            description=each.description + (f" Default: {each.default}." if each.default else ""),
            required=each.required,
        )
        for each in prompt.arguments
    ]
    return types.Prompt(
        name=prompt.name, title=prompt.title, description=prompt.description, arguments=arguments
    )
