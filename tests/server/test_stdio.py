"""The real process over real pipes, with toy tools in place of RemNote's."""

import json
import os
import signal
import socket
import subprocess
import sys
from functools import partial

import pytest
import trio
import trio.testing
from mcp import Client, StdioServerParameters

from tests.server.toys import TOYS
from tests.support.processes import COMMAND, open_server, text_of
from trio_bridge.server import stdio
from trio_bridge.server.lines import MAX_LINE_BYTES
from trio_bridge.server.mcp_server import open_mcp_server
from trio_bridge.server.toolbox import Toolbox
from trio_bridge.testing.verdict.client import HELLO, free_port

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def toy_server(request):
    def start(io="polling", **options):
        env = {"PYTHONPATH": str(request.config.rootpath), **ASCII_LOCALE}
        command = (sys.executable, "-m", "tests.server.toys", io)
        return open_server(command=command, env=env, **options)

    return start


def line(request_id, method, **params):
    message = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
    return json.dumps(message).encode() + b"\n"


@pytest.mark.parametrize("io", ["polling", "threads"])
async def test_a_session_survives_whatever_is_sent_or_printed(toy_server, io):
    async with toy_server(io) as server:
        await server.write(b'\xff\xfe\x00\nnot json\n[]\n{"jsonrpc":"2.0"}\n')
        await server.write(line("long", "ping", text="x" * MAX_LINE_BYTES))
        assert "longer than the limit" in (await server.reply_to("long"))["error"]["message"]
        assert (await server.request("half\ud83d"))["error"]["code"] == -32601

        latin = line("latin", "tools/call", name="echo", arguments={"title": "caf?"})
        await server.write(latin.replace(b"?", b"\xe9"))
        for result in (
            (await server.reply_to("latin"))["result"],
            await server.call("echo", title="\ud83d"),
        ):
            assert result["isError"]
            assert "structuredContent" not in result
            assert text_of(result).startswith("refused: `title` is not valid Unicode")
        assert "no argument `\ufffd`" in text_of(await server.call("echo", **{"\ud83d": 1}))

        await server.write(latin.replace(b"?", "é 腎 😀".encode()))
        result = (await server.reply_to("latin"))["result"]
        assert result["structuredContent"]["title"] == "café 腎 😀"
        assert json.loads(text_of(result)) == result["structuredContent"]

        result = await server.call("noisy")
        assert text_of(result).startswith("腎臓 \ufffd x")
        assert "structuredContent" not in result

        pending = await server.begin("tools/call", {"name": "hang"})
        await server.process.stdin.aclose()
        assert (await server.reply_to(pending))["error"]["message"] == "Connection closed"
        assert await server.exit_code() == 0
    assert b"a stray print" in server.stderr


async def test_the_modern_era_has_discovery_tools_and_progress(toy_server):
    async with toy_server(initialize=False) as server:
        found = await server.request("server/discover", {"_meta": MODERN})
        assert "tools" in found["result"]["capabilities"]
        listed = await server.request("tools/list", {"_meta": MODERN})
        assert listed["result"]["tools"][0]["inputSchema"]["required"] == ["title"]
        meta = {**MODERN, "progressToken": "p"}
        params = {"name": "echo", "arguments": {"title": "t"}, "_meta": meta}
        reply = await server.request("tools/call", params)
    assert reply["result"]["structuredContent"]["title"] == "t"
    assert [note["params"]["progress"] for note in server.notifications] == [1, 2]


@pytest.mark.parametrize(
    ("io", "stop"),
    [
        pytest.param("polling", [signal.SIGINT, signal.SIGTERM], marks=pytest.mark.posix),
        ("polling", []),
        pytest.param("threads", [signal.SIGTERM], marks=pytest.mark.posix),
    ],
)
async def test_it_exits_0_past_a_stalled_client_and_a_call_that_will_not_stop(toy_server, io, stop):
    async with toy_server(io) as server:
        await server.begin("tools/call", {"name": "stubborn"})
        await server.request("ping")
        server.reading.cancel()
        for _ in range(100):
            await server.begin("tools/call", {"name": "noisy"})
        for number in stop:
            server.process.send_signal(number)
        if not stop:
            await server.process.stdin.aclose()
        assert await server.exit_code() == 0
    with socket.create_server(("127.0.0.1", server.port)):
        assert b"Traceback" not in server.stderr


@pytest.mark.parametrize("module", ["click", "mcp"])
async def test_a_signal_during_the_imports_exits_0(module):
    script = f"""if True:
        import signal, sys
        from trio_bridge.cli import main
        def interrupt(event, details):
            if event == "import" and details[0].startswith({module!r}):
                signal.raise_signal(signal.SIGINT)
        sys.addaudithook(interrupt)
        main()
    """
    async with open_server(command=(sys.executable, "-c", script), initialize=False) as server:
        assert await server.exit_code() == 0
    assert server.stderr == b""


# A file ends at once, and a busy machine may need more than the usual moment for the answer.
UNHURRIED = (
    sys.executable,
    "-c",
    """if True:
        from trio_bridge.cli import exiting, main
        from trio_bridge.server import stdio
        stdio._FINISH_SECONDS = stdio._FLUSH_SECONDS = exiting._LAST_RESORT_SECONDS = 60
        main()
    """,
)


def test_files_serve_as_stdin_and_stdout_and_kagi_alone_touches_no_state(tmp_path):
    requests, replies = tmp_path / "in", tmp_path / "out"
    requests.write_bytes(line(1, "initialize", **HELLO).strip())
    with requests.open() as stdin, replies.open("w") as stdout:
        flags = ["--tools", "kagi", "--ws-port", str(free_port())]
        subprocess.run([*UNHURRIED, *flags], stdin=stdin, stdout=stdout, check=True)
    assert json.loads(replies.read_text())["result"]["serverInfo"]["name"] == "trio-bridge"
    assert not os.path.exists(os.environ["TRIO_BRIDGE_HOME"])


def test_a_client_that_never_reads_stderr_is_still_served():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "--tools", "kagi"], **pipes) as process:
        process.stdin.write(b"garbage\n" * 15_000 + line(1, "ping"))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == 1
        process.stdin.close()
        assert process.wait() == 0


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdks_client_lists_and_calls_the_real_tools(mode):
    arguments = [*COMMAND[1:], "--read-only", "--ws-port", str(free_port())]
    launch = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    async with Client(launch, mode=mode) as client:
        tools = (await client.list_tools()).tools
        status = await client.call_tool("remnote_status", {})
    assert "kagi_search_fetch" in [tool.name for tool in tools]
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert status.structured_content["connected"] is False


@pytest.fixture
async def session(nursery):
    """A client's end of a session in memory, and an event for the session's end."""
    client, served = trio.testing.lockstep_stream_pair()
    scope, ended = trio.CancelScope(), trio.Event()

    async def serve():
        with scope:
            async with open_mcp_server(Toolbox(TOYS)) as server:
                await stdio.serve_stream(served, server, scope.cancel)
        ended.set()

    nursery.start_soon(serve)
    await client.send_all(line(0, "initialize", **HELLO))
    await client.receive_some()
    return client, ended


async def test_a_stalled_client_delays_the_end_by_a_moment_only(autojump_clock, session):
    client, ended = session
    await client.send_all(b"".join(map(partial(line, method="ping"), range(1, 300))))
    await client.send_all(line(300, "tools/call", name="hang"))
    await client.send_eof()
    await ended.wait()
    assert trio.current_time() == pytest.approx(0.2)


async def test_a_client_that_closes_its_reading_end_ends_the_session(autojump_clock, session):
    client, ended = session
    await client.receive_stream.aclose()
    await client.send_all(line(1, "ping"))
    with trio.fail_after(0.5):
        await ended.wait()


async def test_open_requests_are_bounded_and_cancelling_one_makes_room(session, monkeypatch):
    monkeypatch.setattr(stdio, "MAX_OPEN_REQUESTS", 1)
    client, _ = session
    await client.send_all(line(1, "tools/call", name="hang") + line(2, "ping"))
    assert "requests are open" in json.loads(await client.receive_some())["error"]["message"]
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    await client.send_all(json.dumps(cancel).encode() + b"\n")
    await trio.testing.wait_all_tasks_blocked()
    await client.send_all(line(3, "ping"))
    assert json.loads(await client.receive_some()) == {"jsonrpc": "2.0", "id": 3, "result": {}}


async def test_each_request_in_a_batch_is_told_how_to_send_it(session):
    client, _ = session
    notice = b'{"jsonrpc": "2.0", "method": "notifications/initialized"}'
    members = [line(1, "ping").strip(), notice, b"7", line("b", "tools/call", name="hang").strip()]
    await client.send_all(b"[%s]\n[]\n[%s]\n" % (notice, b",".join(members)))
    replies = json.loads(await client.receive_some())
    assert [(each["id"], each["error"]["code"]) for each in replies] == [(1, -32600), ("b", -32600)]
    assert "one message a line" in replies[0]["error"]["message"]
    await client.send_all(line(2, "ping"))
    assert json.loads(await client.receive_some())["id"] == 2
