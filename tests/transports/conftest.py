"""`client` runs a test over stdio, Streamable HTTP and SSE, in both eras, on real processes.

The processes and their journal are shared. The plugin, its notes and the clients are each test's.
"""

import uuid

import pytest
import trio

from tests.support.processes import PATIENCE
from tests.transports.clients import SseClient, StreamableClient
from tests.transports.servers import Servers, StdioClient
from tests.transports.wires import SocketWire
from trio_bridge.testing import SimulatedPlugin


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("servers")) as servers:
        yield servers


@pytest.fixture(params=["stdio", "http", "sse"])
def transport(request):
    return request.param


@pytest.fixture(params=["legacy", "modern"])
def era(request):
    return request.param


@pytest.fixture
def title():
    """A title of this test's own, so that no write counts as a repeat of another test's."""
    return f"Note {uuid.uuid4().hex}"


@pytest.fixture
async def plugin(servers, nursery):
    plugin = SimulatedPlugin()
    await nursery.start(plugin.run, servers.plugin_url)
    with trio.fail_after(PATIENCE):
        await plugin.wait_connected()
    return plugin


@pytest.fixture
async def connect(servers, transport, era, nursery):
    """`await connect()` gives one more client, with its opening request done."""
    clients = []

    async def connect(transport=transport, era=era):
        if transport == "stdio":
            clients.append(StdioClient(era, nursery, servers))
        else:
            kind = StreamableClient if transport == "http" else SseClient
            clients.append(kind(era, nursery, SocketWire(servers.http_port)))
        return await clients[-1].start()

    yield connect
    with trio.move_on_after(PATIENCE, shield=True):
        for client in clients:
            await (client.release() if client.transport == "stdio" else client.close())


@pytest.fixture
async def client(connect, plugin):
    """A client whose server has reached this test's plugin."""
    client = await connect()
    with trio.fail_after(PATIENCE):
        # A guest may not have heard yet that the last test's plugin has gone.
        while (await client.call("remnote_search", query="orbit")).get("isError"):
            pass
    plugin.requests.clear()
    client.notifications.clear()
    return client
