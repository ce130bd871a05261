import pytest

from tests.plugin.browser import find_chromium, leave_out, open_page, run_chromium
from tests.plugin.stage import Bridge, Front, serve_files
from trio_bridge.link.file_server import FileServer
from trio_bridge.testing import SimulatedPlugin
from trio_bridge.testing.relay import Relay


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if find_chromium() is None:
        leave_out("the plugin's JavaScript needs Chromium or Chrome on the PATH")
    with run_chromium(tmp_path_factory.mktemp("chromium")) as door:
        yield door


@pytest.fixture
def front():
    return Front()


@pytest.fixture
async def bridge(nursery):
    return await Bridge.open(nursery)


@pytest.fixture
async def page(chromium, front):
    async with open_page(chromium, front) as page:
        yield page


@pytest.fixture
async def root(nursery, bridge):
    """Where the plugin's files are served, with `bridge` as its default address."""
    return await serve_files(nursery, FileServer(bridge.port))


@pytest.fixture(params=["javascript", "twin"])
def browser_if_any(request):
    return request.getfixturevalue("chromium") if request.param == "javascript" else None


@pytest.fixture
async def plugin(browser_if_any, front, bridge, root, nursery):
    """Each of the two, dialling `bridge` and making its calls to `front`."""
    if browser_if_any:
        async with open_page(browser_if_any, front) as page:
            await page.load(root)
            yield
    else:
        twin = SimulatedPlugin("bundled", front.notes)
        twin._relay = twin._client.relay = Relay(lambda _, method, args: front.ask(method, args))
        await nursery.start(twin.run, bridge.url)
        yield


@pytest.fixture
async def line(plugin, bridge):
    return await bridge.welcome()
