"""A small bridge that shares nothing with ours, and is sound but for the flaws that it is given.

python toy.py [FLAW...]
"""

# ruff: noqa: T201

import itertools
import json
import math
import os
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import trio
import trio_websocket

FLAWS = set(sys.argv[1:])
HOME = Path(os.environ["TRIO_BRIDGE_HOME"])
DEADLINE = math.inf if "patient" in FLAWS else 2
TOOLS = {"search": ["query"], "read_note": ["remId"], "create_note": ["title", "parentId"]}
if "only-status" in FLAWS:
    TOOLS = {"status": []}
if "other-tools" in FLAWS:
    TOOLS = {"weather": []}
if "other-arguments" in FLAWS:
    TOOLS["create_note"] = ["title", "folder"]

sockets, waiters, scopes, counter = [], {}, {}, itertools.count(1)


def say(**members):
    print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


def settle(request_id, reply):
    if channel := waiters.pop(request_id, None):
        channel.send_nowait(reply)


async def serve_plugin(request):
    if sockets and "never-heals" in FLAWS:
        return
    socket = await request.accept()
    sockets.append(socket)
    with suppress(trio_websocket.ConnectionClosed):
        while True:
            text = await socket.get_message()
            try:
                frame = json.loads(text)
            except ValueError:
                if "crashes" in FLAWS:
                    print("Cannot parse that frame", file=sys.stderr, flush=True)
                    os._exit(7)
                continue
            match frame:
                case {"type": "hello", "version": version}:
                    if "old" in FLAWS and version != "0.8.0":
                        await socket.aclose(1008)
                case {"id": request_id} if "result" in frame or "error" in frame:
                    oldest = next(iter(waiters), None)
                    settle(oldest if "mixes-up" in FLAWS else request_id, frame)


async def ask(action, payload):
    """The plugin's reply. It has `unsent` if the request never left, and is empty if lost."""
    if not (live := [socket for socket in sockets if not socket.closed]):
        return {"unsent": True}
    request_id = next(counter) if "counts-ids" in FLAWS else str(uuid.uuid4())
    waiters[request_id], replies = trio.open_memory_channel(1)
    try:
        with trio.move_on_after(DEADLINE), suppress(trio_websocket.ConnectionClosed):
            frame = {"id": request_id, "action": action, "payload": payload}
            await live[-1].send_message(json.dumps(frame))
            return await replies.receive()
        return {}
    finally:
        waiters.pop(request_id, None)


async def run_tool(action, arguments):
    if action == "status":
        return {"result": "fine"}
    if action != "create_note":
        return await ask(action, arguments)
    in_doubt = HOME / arguments["parentId"]
    if in_doubt.exists() and "doubles" not in FLAWS:
        return {"error": "That may have been written."}
    in_doubt.touch()
    reply = await ask(action, arguments)
    if reply:
        in_doubt.unlink(missing_ok=True)
    return {"result": "saved"} if not reply and "lies" in FLAWS else reply


async def call(request_id, params):
    with trio.CancelScope() as scopes[request_id]:
        reply = await run_tool(params["name"].removeprefix("remnote_"), params["arguments"])
        if "hangs" in FLAWS and "error" in reply:
            return
        if "progresses" in FLAWS:
            progress = {"progressToken": params["_meta"]["progressToken"], "progress": 1}
            say(method="notifications/progress", params=progress)
        if request_id in scopes:
            text = json.dumps(reply.get("result") or reply.get("error") or "No reply.")
            result = {"content": [{"type": "text", "text": text}], "isError": "result" not in reply}
            for _ in range(2 if "answers-twice" in FLAWS else 1):
                say(id=request_id, result=result)
        scopes.pop(request_id, None)


def take(message, nursery):
    match message:
        case {"method": "tools/call"}:
            nursery.start_soon(call, message["id"], message["params"])
        case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
            if "progresses" in FLAWS:
                del scopes[request_id]
            elif "replies" not in FLAWS and request_id in scopes:
                scopes.pop(request_id).cancel()
        case {"method": "tools/list", "params": params}:  # One to a page.
            page = int(params.get("cursor", 0))
            name, arguments = list(TOOLS.items())[page]
            schema = {"type": "object", "properties": {each: {} for each in arguments}}
            more = {"nextCursor": str(page + 1)} if page + 1 < len(TOOLS) else {}
            tools = [{"name": f"remnote_{name}", "inputSchema": schema}]
            say(id=message["id"], result={"tools": tools, **more})
        case {"id": request_id}:
            say(id=request_id, result={})


async def main():
    port = 0 if "other-port" in FLAWS else int(os.environ["REMNOTE_WS_PORT"])
    async with trio.open_nursery() as nursery:
        await nursery.start(trio_websocket.serve_websocket, serve_plugin, "127.0.0.1", port, None)
        while line := await trio.to_thread.run_sync(sys.stdin.readline):
            take(json.loads(line), nursery)
        if "lingers" in FLAWS or ("lingers-in-a-call" in FLAWS and scopes):
            time.sleep(600)  # noqa: ASYNC251
        os._exit(0)


if __name__ == "__main__":
    pids = [os.getpid()]
    if FLAWS & {"child", "detached-child"}:
        sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
        pids.append(subprocess.Popen(sleeper, start_new_session="child" not in FLAWS).pid)
    if record := os.environ.get("TOY_PIDS"):
        with open(record, "a") as file:
            print(*pids, file=file)
    if "prints" in FLAWS:
        print("Listening \x1b[2J", flush=True)
    if "logs-json" in FLAWS:
        print('{"level": "info", "id": 1}', flush=True)
    if "starts-once" in FLAWS and any(HOME.iterdir()):
        sys.exit("A stale file is in the way")
    trio.run(main)
