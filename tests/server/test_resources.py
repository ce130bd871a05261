"""Resources give what their tools give, page by page, and fail as the protocol says."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp.shared.uri_template import UriTemplate

from tests.server.clients import both_eras, client_on, protocol_error, send_plugin_away
from tests.support.notes import DIALECTS
from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.results import size_of
from trio_bridge.server.resources import NOTE, RESOURCES, Address, NotFoundError, locate
from trio_bridge.testing.faults import ReplyLost

every_dialect = pytest.mark.parametrize("remnote_version", [*DIALECTS.values(), "bundled"])


@both_eras
async def test_every_listed_resource_and_template_can_be_read(remnote_bridge, era):
    await remnote_bridge.call("remnote_create_note", title="Comets")
    async with client_on(remnote_bridge, era) as client:
        listed = (await client.client.list_resources()).resources
        status, history, guide = [await client.read(resource.uri) for resource in listed]
        templates = (await client.client.list_resource_templates()).resource_templates
        names = {"note": "Trips > Tromsø in February", "tag": "favourite", "table": "Films"}
        uris = [UriTemplate.parse(template.uri_template).expand(names) for template in templates]
        note, tag, table = [await client.read(uri) for uri in uris]
        [playbook] = (await client.client.call_tool("remnote_get_playbook", {})).content
    assert status["connected"] is True
    assert [entry["tool"] for entry in history["entries"]] == ["remnote_create_note"]
    assert guide == playbook.text
    assert "Book an aurora tour" in note and "aurora" in note
    assert [hit["remId"] for hit in tag["results"]] == ["pancakes"]
    assert [row["name"] for row in table["rows"]] == ["Metropolis", "A Trip to the Moon"]


@every_dialect
@pytest.mark.parametrize("title", ["腎臓学 🪐", "What is 50% of a/b? #1 & more+"])
async def test_a_note_is_read_by_any_title_on_any_plugin(remnote_bridge, title):
    remnote_bridge.notes.add("Beneath it", remnote_bridge.notes.add(title).id)
    async with client_on(remnote_bridge) as client:
        assert "Beneath it" in await client.read(Address(NOTE, title).uri)


@pytest.mark.parametrize("remnote_version", ["0.13.0", "0.15.0", "0.16.0"])
async def test_a_tag_gives_its_own_notes_wherever_tags_show(remnote_bridge):
    async with client_on(remnote_bridge) as client:
        page = await client.read("remnote://tag/favourite")
    assert page["results"] == [{"headline": "Pancakes", "remId": "pancakes", "path": "Kitchen"}]


@pytest.mark.parametrize("remnote_version", ["0.6.0", "0.11.0"])
async def test_older_plugins_give_the_documents_around_a_tag_and_say_so(remnote_bridge):
    async with client_on(remnote_bridge) as client:
        page = await client.read("remnote://tag/favourite")
    assert [hit["remId"] for hit in page["results"]] == ["kitchen"]
    assert "documents around" in page["warnings"][0]


@pytest.mark.remnote(version="0.5.0")
@pytest.mark.parametrize(("uri", "needed"), [("tag/todo", "0.6"), ("table/films", "0.11")])
async def test_a_plugin_that_is_too_old_is_refused_by_version(remnote_bridge, uri, needed):
    async with client_on(remnote_bridge, "legacy") as client:
        error = await protocol_error(client.read(f"remnote://{uri}"))
    assert error.code == -32602 and f"needs plugin {needed}" in error.message


@pytest.mark.parametrize(("era", "code"), [("legacy", -32002), ("modern", -32602)])
@pytest.mark.parametrize("remnote_version", ["0.14.0", "0.17.0"])
async def test_what_is_not_there_gets_the_eras_own_error(remnote_bridge, era, code):
    paths = ["", "status/", "note/", "note/%FF", "note/nothing", "tag/nothing", "table/nothing"]
    uris = [*(f"remnote://{path}" for path in [*paths, "table/inbox"]), "file:///x", "nonsense"]
    async with client_on(remnote_bridge, era) as client:
        for uri in uris:
            error = await protocol_error(client.read(uri))
            assert (error.code, error.data) == (code, {"uri": uri}), error.message
        error = await protocol_error(client.read("remnote://note/" + "x" * 1_000_000))
        assert error.code == code and "2,000" in error.message


async def test_other_failures_are_not_called_not_found(remnote_bridge):
    remnote_bridge.notes.add("Planets", "inbox")
    async with client_on(remnote_bridge, "legacy") as client:
        ambiguous = await protocol_error(client.read("remnote://note/Planets"))
        bad_cursor = await protocol_error(client.read("remnote://table/films?cursor=x"))
        with remnote_bridge.fault(ReplyLost()):
            silent = await protocol_error(client.read("remnote://note/inbox"))
        await send_plugin_away(remnote_bridge)
        away = await protocol_error(client.read("remnote://note/inbox"))
        assert (await client.read("remnote://status"))["connected"] is False
    assert (ambiguous.code, bad_cursor.code) == (-32602, -32602)
    assert "Inbox > Planets" in ambiguous.message
    assert (silent.code, away.code) == (-32603, -32603)
    assert silent.message.startswith("unknown") and away.message.startswith("not sent")


async def json_pages(client, uri):
    pages = [await client.read(uri)]
    while "nextUri" in pages[-1]:
        pages.append(await client.read(pages[-1]["nextUri"]))
    assert len(pages) > 1 and max(map(size_of, pages)) <= MAX_RESULT_BYTES
    return pages


async def test_large_resources_say_how_to_read_on_and_drop_nothing(remnote_bridge):
    notes = remnote_bridge.notes
    root = notes.add("腎" * 200)
    titles = [f"第{number}話" + "臓" * 120 for number in range(400)]
    for title in titles:
        notes.add(title, root.id, tags=["films"])
    async with client_on(remnote_bridge) as client:
        tag = await json_pages(client, "remnote://tag/Films")
        table = await json_pages(client, "remnote://table/Films")
        outline = [await client.read(Address(NOTE, root.title).uri)]
        while (line := outline[-1].splitlines()[-2]).startswith("next: "):
            outline.append(await client.read(line.removeprefix("next: ")))
    assert [hit["headline"] for page in tag for hit in page["results"]][2:] == titles
    assert [row["name"] for page in table for row in page["rows"]][2:] == titles
    assert len(outline) > 1 and max(map(size_of, outline)) <= MAX_RESULT_BYTES
    assert all("".join(outline).count(title) == 1 for title in titles)


async def test_history_reads_on(remnote_bridge):
    for number in range(25):
        await remnote_bridge.call("remnote_create_note", title=f"Note {number}")
    async with client_on(remnote_bridge) as client:
        pages = await json_pages(client, "remnote://history")
    assert [each["entry"] for page in pages for each in page["entries"]] == [*range(25, 0, -1)]


@given(st.text(min_size=1, max_size=100), st.none() | st.text(min_size=1, max_size=50))
def test_any_name_and_cursor_survive_a_uri(name, cursor):
    address = Address(NOTE, name, cursor)
    assert address.uri.isascii()
    assert locate(RESOURCES, address.uri) == address


@given(st.sampled_from([each.prefix for each in RESOURCES]), st.text("%?=cursor/F8é\ud83d"))
def test_any_uri_is_located_or_not_found(prefix, rest):
    try:
        assert locate(RESOURCES, prefix + rest).resource.prefix == prefix
    except NotFoundError as error:
        assert error.message.encode()
