"""`trio-bridge serve` as a user starts and stops it."""

import json
import signal
import socket
import sys

import pytest
import trio

from tests.support.processes import PATIENCE, open_server
from tests.transports.clients import POST_HEADERS, StreamableClient
from tests.transports.servers import Servers
from tests.transports.wires import SocketWire, fetch
from trio_bridge.cli import options, root, serve
from trio_bridge.server.http import listening
from trio_bridge.server.http.exchange import MAX_BODY_BYTES
from trio_bridge.testing.verdict.client import free_port


@pytest.fixture
def start(monkeypatch, capfd):
    """Run the command up to the moment of serving. Gives (exit code, stderr, addresses bound)."""
    bound = []
    create_server = socket.create_server

    def bind_loopback_only(address, **more):
        bound.append(address)
        return create_server(address) if address[0] == "127.0.0.1" else socket.socket()

    monkeypatch.setattr(socket, "create_server", bind_loopback_only)
    monkeypatch.setattr(serve, "run_server", lambda *arguments: None)
    monkeypatch.setattr(serve, "exit_on_signals", lambda: None)
    monkeypatch.setattr(options, "set_up_logging", lambda level: None)

    def start(*arguments, **variables):
        bound.clear()
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return root.run(["serve", *arguments]), capfd.readouterr().err, list(bound)

    return start


def test_flags_beat_variables(start):
    port, other = free_port(), free_port()
    variables = {"REMNOTE_HTTP_PORT": str(other), "REMNOTE_HTTP_HOST": "[::1]"}
    assert start(**variables) == (0, "", [("::1", other)])
    flags = ("--http-port", str(port), "--http-host", "127.0.0.1")
    assert start(*flags) == (0, "", [("127.0.0.1", port)])


@pytest.mark.parametrize(
    "host", ["0.0.0.0", "::", pytest.param("0", marks=pytest.mark.posix), "192.0.2.7"]
)
def test_off_loopback_a_token_is_required(start, host):
    code, error, bound = start("--http-host", host, TRIO_BRIDGE_TOKEN=" ")
    assert (code, bound) == (2, [])
    assert "TRIO_BRIDGE_TOKEN" in error
    code, _, bound = start("--http-host", host, TRIO_BRIDGE_TOKEN="s3cret")
    assert (code, len(bound)) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "variables", "named"),
    [
        (["--http-port", "0"], {}, "--http-port"),
        (["--http-port", "3002"], {}, "--ws-port"),
        (["--http-host", "localhost:3001"], {}, "--http-host"),
        (["--http-host", "a..b"], {}, "--http-host"),
        (["--allow-host", "*"], {}, "--allow-host"),
        ([], {"REMNOTE_HTTP_PORT": "http"}, "REMNOTE_HTTP_PORT"),
        ([], {"TRIO_BRIDGE_TOKEN": "s3cret s3cret"}, "TRIO_BRIDGE_TOKEN"),
    ],
)
def test_a_mistake_gets_one_line(start, arguments, variables, named):
    code, error, bound = start(*arguments, **variables)
    assert code != 0 and bound == []
    assert named in error and error.count("\n") == 1 and "s3cret" not in error


def test_a_flag_of_serve_says_where_it_belongs(capfd):
    assert root.run(["--http-port", "3001"]) == 2
    assert "trio-bridge serve" in capfd.readouterr().err


def test_a_taken_port_gets_one_line(start):
    port = free_port()
    with socket.create_server(("127.0.0.1", port)):
        code, error, _ = start("--http-port", str(port))
    assert code == 1
    assert f"127.0.0.1:{port} is already in use" in error and error.count("\n") == 1


@pytest.mark.parametrize(
    ("cause", "said"), [("EADDRNOTAVAIL", "not an address"), ("EACCES", "Cannot")]
)
def test_other_failures_to_bind_are_explained(monkeypatch, cause, said):
    def fail(*arguments, **more):
        raise OSError(getattr(listening.errno, cause), "")

    monkeypatch.setattr(socket, "create_server", fail)
    with pytest.raises(listening.ListenError, match=said):
        listening.listen(listening.resolve("127.0.0.1"), 80)


@pytest.mark.posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_whole_life_with_a_token(tmp_path, nursery, number):
    flags = ("--verbose", "--http-host", "localhost", "--allow-host", "notes.example")
    token = {"authorization": "Bearer s3cret"}
    with Servers(tmp_path, *flags, env={"TRIO_BRIDGE_TOKEN": "s3cret"}) as servers:
        wire = SocketWire(servers.http_port)
        assert (await fetch(wire, "GET", "/healthz", {"host": "notes.example"}))[0] == 200
        # The refusal must arrive although the body is still on its way.
        body = b" " * (MAX_BODY_BYTES + 1)
        assert (await fetch(wire, "POST", "/mcp", {"authorization": "Bearer s3cre"}, body))[
            0
        ] == 401
        assert (await fetch(wire, "POST", "/mcp", POST_HEADERS | token, body))[0] == 413
        upgrade = {"connection": "upgrade", "upgrade": "websocket", "sec-websocket-version": "13"}
        upgrade["sec-websocket-key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
        assert (await fetch(wire, "GET", "/", upgrade))[0] == 403

        client = StreamableClient("legacy", nursery, wire, listen=False)
        client.headers |= token
        await client.start()
        assert (await client.call("remnote_status"))["structuredContent"]["role"] == "owner"

        async with wire.open("GET", "/sse", token) as deaf:
            endpoint = (await anext(deaf.chunks)).split(b"data: ")[1].strip().decode()
            garbled = await fetch(wire, "POST", endpoint, POST_HEADERS | token, b'{"private words')
            assert garbled[0] == 400
            for request_id in range(20):  # Each reply repeats its long id, so they pile up.
                request = {"jsonrpc": "2.0", "id": f"{request_id:1000000}", "method": "ping"}
                body = json.dumps(request).encode()
                assert (await fetch(wire, "POST", endpoint, POST_HEADERS | token, body))[0] == 202
            assert "result" in await client.request("ping")
            await client.close()
            servers.serve.send_signal(number)
            code = await trio.to_thread.run_sync(servers.serve.wait, PATIENCE / 4)
    assert code == 0
    log = "".join(servers.log)
    assert "Refused an HTTP request with 401" in log
    assert "s3cre" not in log and "private words" not in log and "Traceback" not in log


async def test_stdio_loads_none_of_this():
    async with open_server(
        command=(sys.executable, "-X", "importtime", "-m", "trio_bridge")
    ) as server:
        await server.request("tools/list")
    assert b"trio_bridge.server.lines" in server.stderr
    assert b"hypercorn" not in server.stderr and b"server.http" not in server.stderr
