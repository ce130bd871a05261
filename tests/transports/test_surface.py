"""Instructions, resources, subscriptions, prompts and logs, on every transport in both eras."""

import json

from mcp_types import LOG_LEVEL_META_KEY

UPDATED, LOGGED = "notifications/resources/updated", "notifications/message"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"


async def subscribe(client, *uris):
    """Gives the `_meta` that each update must carry."""
    if not client.modern:
        for uri in uris:
            await client.result("resources/subscribe", {"uri": uri})
        return None
    wanted = {"notifications": {"resourceSubscriptions": list(uris)}}
    meta = {
        "io.modelcontextprotocol/subscriptionId": await client.begin("subscriptions/listen", wanted)
    }
    await client.notified(ACKNOWLEDGED, _meta=meta, **wanted)
    return meta


async def read(client, uri):
    return (await client.result("resources/read", {"uri": uri}))["contents"][0]["text"]


async def test_resources_and_prompts_are_offered_and_served(client, plugin):
    capabilities = client.hello["capabilities"]
    assert {"prompts", "completions", "logging"} <= capabilities.keys()
    assert capabilities["resources"]["subscribe"]
    assert "remnote_get_playbook" in client.hello["instructions"]

    plugin.notes.add("Half an emoji: \ud83d", "tromso")
    assert json.loads(await read(client, "remnote://status"))["connected"]
    assert "emoji: \ufffd" in await read(client, "remnote://note/Troms%C3%B8%20in%20February")
    missing = await client.request("resources/read", {"uri": "remnote://note/nothing"})
    assert missing["error"]["code"] == (-32602 if client.modern else -32002)

    asked = {"ref": {"type": "ref/prompt", "name": "quiz_me"}}
    asked["argument"] = {"name": "topic", "value": "troms"}
    [topic] = (await client.result("completion/complete", asked))["completion"]["values"]
    prompt = await client.result("prompts/get", {"name": "quiz_me", "arguments": {"topic": topic}})
    instructions, notes = (message["content"] for message in prompt["messages"])
    assert "aurora" in notes["resource"]["text"] and "aurora" not in instructions["text"]


async def test_subscribers_hear_of_writes_and_the_plugin_and_others_do_not(
    client, connect, plugin, title
):
    uris = "remnote://history", "remnote://note/inbox", "remnote://status"
    meta = await subscribe(client, *uris)
    other = await connect()
    await other.call("remnote_create_note", title=title, parentId="telescope")
    for uri in uris[:2]:
        await client.notified(UPDATED, uri=uri)
    plugin.stop()
    await client.notified(UPDATED, uri=uris[2])
    assert all(update.get("_meta") == meta for update in client.heard(UPDATED))
    await other.call("remnote_status")
    assert other.heard(UPDATED) == []


async def test_a_client_hears_of_its_own_calls_at_its_own_level(client, connect, plugin, servers):
    other = await connect()
    call = {"name": "remnote_read_note", "arguments": {"remId": "inbox"}}
    if client.modern:
        call["_meta"] = {LOG_LEVEL_META_KEY: "info"}
    else:
        await client.result("logging/setLevel", {"level": "info"})
    await other.call("remnote_status")
    await client.result("tools/call", call)
    [message] = await client.notified(LOGGED, logger="calls")
    assert message["level"] == "info" and message["data"].startswith("remnote_read_note: done")
    if not client.modern:
        plugin.stop()
        await client.notified(LOGGED, logger="plugin", level="warning")
    assert other.heard(LOGGED) == []
    assert not any("deprecat" in line.lower() for line in servers.log)
