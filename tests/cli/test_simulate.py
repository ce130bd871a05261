import json
import signal
import sys
from functools import partial

import pytest
import trio
from click.testing import CliRunner

from tests.support.processes import COMMAND, PATIENCE
from tests.testing.peer import Peer
from trio_bridge.cli.simulate import simulate
from trio_bridge.testing import KnowledgeBase
from trio_bridge.testing.specs import BY_NAME
from trio_bridge.testing.verdict.client import free_port


def test_list_faults_explains_every_fault():
    result = CliRunner().invoke(simulate, ["--list-faults"])
    assert result.exit_code == 0
    assert all(f"\n  {name}" in result.output for name in BY_NAME)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--fault", "reply-lat:6"], "Did you mean 'reply-late'?"),
        (["--fault", "owner-dies"], "from Python"),
        (["--url", "http://127.0.0.1:1"], "is not a URL such as ws://"),
        (["--plugin-version", "2.0"], "Unknown plugin version"),
        (["--notes", "absent.json"], "absent.json: No such file"),
        (["--notes", "broken.json"], "broken.json: "),
        (["--save-notes", "absent/notes.json"], "folder that you can write to"),
        (["--save-notes", "broken.json/notes.json"], "folder that you can write to"),
        (["--setting", "autotag=x"], "Did you mean 'auto-tag'?"),
        (["--setting", "journalTimestamp=maybe"], "true or false"),
        (["--note-cost", "-1"], "a number of seconds"),
        (["--origin", "a\r\nb"], "Give an origin"),
    ],
)
def test_a_mistake_is_named_before_anything_is_dialled(arguments, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.json").write_text("{")
    result = CliRunner().invoke(simulate, ["--url", f"ws://127.0.0.1:{free_port()}", *arguments])
    assert result.exit_code == 2
    assert complaint in result.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_it_serves_another_server_with_faults_and_saves_its_notes(nursery, tmp_path, number):
    notes, log = tmp_path / "notes.json", tmp_path / "log"
    notes.write_text(json.dumps({"notes": [{"id": "top", "parent": None, "text": "Top"}]}))
    peer = Peer(nursery)
    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    command = [
        *(*COMMAND, "simulate", "--url", f"ws://127.0.0.1:{listener.socket.getsockname()[1]}/key"),
        *("--plugin-version", "0.14.0", "--notes", notes, "--save-notes", notes),
        *("--fault", "error-reply:Boom,action=create_note,nth=1", "--fault", "sliced:7"),
        *("--setting", "default-parent-id=top", "--log-file", log, "--origin", "null"),
    ]
    with trio.fail_after(PATIENCE), listener.socket:
        process = await nursery.start(partial(trio.run_process, command, check=False))
        nursery.start_soon(peer.serve, await listener.accept())
        await peer.opened.wait()
        await peer.create("first\x1b[2J\n", "Private")
        assert (await peer.receive())["error"] == "Boom"
        await peer.create("second", "Private")
        assert "result" in await peer.receive()
        if sys.platform == "win32":  # It cannot send either signal to one process.
            return
        peer.opened = trio.Event()
        process.send_signal(signal.SIGUSR2)
        process.send_signal(signal.SIGUSR1)
        nursery.start_soon(peer.serve, await listener.accept())
        await peer.opened.wait()
        await peer.request("third")
        await peer.receive()
        process.send_signal(number)
        assert await process.wait() == 0

    assert (peer.greetings, peer.sockets[1].closed.code) == (["0.14.0"] * 2, 1000)
    assert KnowledgeBase.load(notes).outline() == "- Top\n  - Private\n"
    text = log.read_text()
    assert "fault        error-reply:message=Boom,action=create_note,nth=1" in text
    assert "healed       sliced:size=7" in text
    assert "sent         result second" in text
    assert not any(secret in text for secret in ("Private", "/key", "\x1b"))


async def test_it_can_be_the_bundled_plugin(nursery):
    peer = Peer(nursery)
    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    url = f"ws://127.0.0.1:{listener.socket.getsockname()[1]}"
    command = [*COMMAND, "simulate", "--url", url, "--plugin", "bundled"]
    command += ["--fault", "call-fails:Boom,action=rem.setText"]
    calls = [
        {"method": "rem.findOne", "args": {"remId": "inbox"}, "pick": ["text"]},
        {"method": "rem.setText", "args": {"remId": "inbox", "text": ["Outbox"]}},
    ]
    with trio.fail_after(PATIENCE), listener.socket:
        await nursery.start(partial(trio.run_process, command, check=False))
        nursery.start_soon(peer.serve, await listener.accept())
        assert (await peer.receive())["type"] == "bundled_hello"
        await peer.send({"type": "welcome", "protocol": 1})
        limits = {"budgetMs": 9000, "callLimitMs": 9000, "maxChars": 9000}
        await peer.request("r1", "relay.run", calls=calls, **limits)
        assert (await peer.receive())["result"] == {
            "answers": [{"text": ["Inbox"]}],
            "stopped": {"reason": "error", "message": "Boom"},
        }
