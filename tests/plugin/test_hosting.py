"""The owner serves the plugin's files, on the virtual clock and an in-memory machine."""

import json

import pytest
import trio

from tests.link.rig import Rig
from tests.support.project import ROOT
from trio_bridge.link import plugin_files
from trio_bridge.link.file_server import EXCHANGE_TIMEOUT
from trio_bridge.link.host import IPV4, IPV6
from trio_bridge.link.owner import FILE_CHECK_INTERVAL
from trio_bridge.link.plugin_setup import PluginSetup

PORT = 4103


class Desk(Rig):
    """`setup` stands for the file that `plugin on` writes."""

    setup = PluginSetup(PORT)

    async def window(self, **settings):
        return await super().window(plugin_setup=lambda: self.setup, **settings)

    async def send(self, data, port=PORT):
        async with await self.machine.host().dial(port) as stream:
            await stream.send_all(data)
            return b"".join([piece async for piece in stream])

    async def ask(self, target, method="GET", port=PORT):
        request = f"{method} {target} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        head, _, body = (await self.send(request.encode(), port)).partition(b"\r\n\r\n")
        status, *lines = head.decode().lower().split("\r\n")
        return int(status.split()[1]), dict(line.split(": ") for line in lines), body

    async def serves(self, port=PORT):
        try:
            return (await self.ask("/manifest.json", port=port))[0] == 200
        except ConnectionRefusedError:
            return False


@pytest.fixture
async def desk(nursery):
    return Desk(nursery)


async def test_every_file_of_the_plugin_is_served_to_any_origin(autojump_clock, desk):
    await desk.window()
    files = plugin_files.read_plugin_files(3002)
    for path in (ROOT / "trio_bridge/plugin").iterdir():
        status, headers, body = await desk.ask(f"/{path.name}?widgetName=index")
        assert (status, body) == (200, files[path.name])
        assert headers["access-control-allow-origin"] == "*"
    assert (await desk.ask("/"))[2] == (await desk.ask("/index.html"))[2]
    assert (await desk.ask("/index-sandbox.js"))[1]["content-type"].startswith("text/javascript")
    assert json.loads((await desk.ask("/manifest.json"))[2])["id"] == "trio-bridge"


async def test_a_preflight_and_a_head_get_headers_alone(autojump_clock, desk):
    await desk.window()
    status, headers, body = await desk.ask("/manifest.json", "OPTIONS")
    assert (status, body) == (200, b"")
    assert headers["access-control-allow-headers"] == "baggage, sentry-trace"
    status, headers, body = await desk.ask("/index.html", "HEAD")
    assert (status, body) == (200, b"")
    assert int(headers["content-length"]) == len((await desk.ask("/index.html"))[2])


async def test_the_served_plugin_dials_this_bridge_and_holds_no_secret(autojump_clock, desk):
    desk.machine.pairing_secret = "s" * 32
    await desk.window(port=4102)
    assert b'"ws://127.0.0.1:4102"' in (await desk.ask("/config.js"))[2]
    for name in plugin_files.read_plugin_files(4102):
        assert b"s" * 32 not in (await desk.ask(f"/{name}"))[2]


async def test_nothing_else_is_served_and_bad_requests_do_no_harm(autojump_clock, desk):
    await desk.window()
    for target in ("/App.css", "/../__init__.py", "/%2e%2e/settings.py", "/plugin/index.js"):
        assert (await desk.ask(target))[0] == 404
    assert (await desk.ask("/index.js", "PUT"))[0] == 405
    assert await desk.send(b"\x16\x03\x01 https by mistake\r\n\r\n") == b""
    started = trio.current_time()
    assert await desk.send(b"GET /index") == b""
    assert trio.current_time() - started == pytest.approx(EXCHANGE_TIMEOUT, abs=0.1)
    assert await desk.serves()


async def test_a_running_owner_takes_up_on_a_new_port_and_off(autojump_clock, desk):
    desk.setup = None
    await desk.window()
    assert not await desk.serves()
    for port in (PORT, PORT + 1, None, PORT):
        desk.setup = port and PluginSetup(port)
        await trio.sleep(FILE_CHECK_INTERVAL + 0.1)
        assert [p for p in (PORT, PORT + 1) if await desk.serves(p)] == ([port] if port else [])


async def test_the_files_move_with_the_ownership(autojump_clock, desk):
    owner, guest = await desk.window(), await desk.window()
    assert (await guest.link.status()).warnings == ()
    owner.kill()
    assert not await desk.serves()
    await trio.sleep(0.5)
    assert await desk.serves()


@pytest.mark.parametrize("address", [IPV4, IPV6])
async def test_a_busy_port_is_reported_harms_nothing_and_is_taken_once_free(
    autojump_clock, desk, address
):
    stranger = desk.machine.host()
    await stranger.listen(address, PORT)
    await desk.window()
    guest = await desk.window()
    await desk.plugin()
    status = await guest.link.status()
    [warning] = status.warnings
    assert f"port {PORT} on {address} is in use" in warning
    assert "TRIO_BRIDGE_PLUGIN_FILES_PORT" in warning
    assert status.plugin is not None

    stranger.sever()
    await trio.sleep(1.1)
    assert (await guest.link.status()).warnings == ()
    assert await desk.serves()


async def test_turning_off_takes_the_warning_with_it(autojump_clock, desk):
    await desk.machine.host().listen(IPV4, PORT)
    owner = await desk.window()
    desk.setup = None
    await trio.sleep(FILE_CHECK_INTERVAL + 0.1)
    assert (await owner.link.status()).warnings == ()


async def test_an_owner_whose_installation_is_gone_says_so(
    autojump_clock, desk, monkeypatch, tmp_path
):
    monkeypatch.setattr(plugin_files, "_FOLDER", tmp_path / "gone")
    [warning] = (await (await desk.window()).link.status()).warnings
    assert "Install trio-bridge again" in warning


async def test_status_says_to_reload_only_when_on_with_no_login_item(
    autojump_clock, desk, tmp_path
):
    await desk.window()
    guest = await desk.window()

    async def advice(setup):
        desk.setup = setup
        problem = (await guest.link.status()).problem
        return ["reload" in problem, f"localhost:{PORT}" in problem, "Reconnect" in problem]

    assert await advice(PluginSetup(PORT)) == [True, True, False]
    assert await advice(PluginSetup(PORT, login_item=tmp_path)) == [False, True, False]
    assert await advice(None) == [False, False, True]
