"""One user's windows, whose clients give them different state directories."""

import json
import os
from pathlib import Path

import pytest

from tests.support.processes import open_server, run_command
from trio_bridge.link import pairing
from trio_bridge.link.host import OwnerRecord
from trio_bridge.link.state_directories import directory_to_use, leave_pointer, other_directories
from trio_bridge.link.system import SystemHost
from trio_bridge.testing import SimulatedPlugin
from trio_bridge.testing.verdict.client import free_port

RECORD = OwnerRecord(1, 1, 5000, "secret")


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A new user, whose windows are told no directory unless a test does so."""
    monkeypatch.delenv("TRIO_BRIDGE_HOME")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))


@pytest.fixture
def ours(tmp_path):
    return tmp_path / "ours" / "3002"


@pytest.fixture
def theirs(tmp_path):
    return tmp_path / "théirs" / "3002"


def test_two_directories_have_one_owner(ours, theirs):
    first, second = SystemHost(theirs), SystemHost(ours)
    assert first.try_lock()
    first.write_owner(RECORD)
    assert not second.try_lock()
    assert second.read_owner() == RECORD
    first.unlock()
    assert (second.try_lock(), first.try_lock()) == (True, False)
    assert second.read_owner() is None
    second.unlock()


def test_another_port_has_another_owner(ours, theirs):
    hosts = SystemHost(ours), SystemHost(theirs.with_name("3004"))
    assert [host.try_lock() for host in hosts] == [True, True]
    for host in hosts:
        host.unlock()


def test_the_record_is_replaced_while_a_guest_has_it_open(ours):
    host = SystemHost(ours)
    host.write_owner(OwnerRecord(7, 1, 6000, "a longer secret than the next"))
    with open(ours / "owner.json"):
        host.write_owner(RECORD)
    assert host.read_owner() == RECORD


def test_a_default_directory_gives_way_only_while_it_is_empty(ours, theirs, tmp_path):
    assert directory_to_use(ours) == ours
    leave_pointer(tmp_path / "empty" / "3002")
    pairing.pair(theirs)
    leave_pointer(theirs)
    SystemHost(ours).write_owner(RECORD)
    assert directory_to_use(ours) == theirs
    pairing.pair(ours)
    assert directory_to_use(ours) == ours


def test_a_directory_that_is_gone_is_forgotten(ours, theirs, tmp_path):
    gone = theirs.with_name("3004")
    for directory in (theirs, gone):
        leave_pointer(directory)
        directory.rmdir()
    assert directory_to_use(ours) == ours
    leave_pointer(ours)
    assert [path.parent.name for path in tmp_path.glob(".trio-bridge/*/*")] == ["3002"]


@pytest.mark.posix
def test_a_redirected_directory_is_known_by_its_true_place(ours, theirs, tmp_path):
    theirs.parent.mkdir()
    (tmp_path / "redirected").symlink_to(theirs.parent)
    leave_pointer(tmp_path / "redirected" / "3002")
    (tmp_path / "redirected").unlink()
    assert (other_directories(ours), other_directories(theirs)) == ([theirs], [])


def test_a_home_that_takes_no_pointer_costs_nothing_else(ours, tmp_path):
    (tmp_path / ".trio-bridge").write_text("")
    host = SystemHost(ours)
    assert host.try_lock()
    assert directory_to_use(ours) == ours
    host.unlock()


@pytest.mark.posix  # On Windows the default directory does not go by the variables.
@pytest.mark.parametrize("variable", ["TRIO_BRIDGE_HOME", "XDG_STATE_HOME"])
async def test_a_window_without_the_variable_shares_the_journal(variable, tmp_path, nursery):
    async with open_server(env={variable: str(tmp_path / "chosen")}) as first:
        nursery.start_soon(SimulatedPlugin().run, first.url)
        await first.call("remnote_create_note", title="Kidney")
        history = await run_command("call", "remnote_history", port=first.port)
    assert "Kidney" in history.stdout
    [journal] = tmp_path.glob("**/journal.sqlite3")
    assert journal.is_relative_to(tmp_path / "chosen")


@pytest.mark.posix
async def test_a_secret_that_the_owner_does_not_know_is_reported_and_then_passed_on(
    tmp_path, nursery
):
    port, shell = free_port(), {"TRIO_BRIDGE_HOME": str(tmp_path / "released")}
    secret = pairing.pair(tmp_path / "released" / str(port))

    async def doctor():
        report = await run_command("doctor", "--json", port=port, env=shell)
        return {check["name"]: check["status"] for check in json.loads(report.stdout)["checks"]}

    async with open_server(port=port) as window:
        nursery.start_soon(SimulatedPlugin().run, window.url)
        # An earlier release's window leaves none.
        [pointer] = tmp_path.glob(".trio-bridge/*/*")
        owners = Path(os.fsdecode(pointer.read_bytes()))
        pointer.unlink()
        found = await doctor()
        assert (found["plugin"], found["state"], found["pairing"]) == ("ok", "warning", "failed")
        assert secret in (await run_command("pair", port=port, env=shell)).stdout
        assert pairing.read_secret(owners) == secret
        await run_command("pair", "--off", port=port, env=shell)
        assert pairing.read_secret(owners) is None


@pytest.mark.posix
async def test_doctor_checks_the_files_that_an_owner_elsewhere_serves(tmp_path):
    files_port = free_port()
    switch = {"TRIO_BRIDGE_BUNDLED_PLUGIN": "1", "TRIO_BRIDGE_PLUGIN_FILES_PORT": str(files_port)}
    shell = {"TRIO_BRIDGE_HOME": str(tmp_path / "shell")}
    async with open_server(env=switch) as window:
        report = await run_command("doctor", "--wait", "0", port=window.port, env=shell)
    assert f"served at http://localhost:{files_port}/" in report.stdout
