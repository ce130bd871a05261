"""The `plugin` commands, in a temporary home. Nothing here activates a login item."""

import json
import os
import plistlib
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx2
import psutil
import pytest

from tests.support.processes import open_server
from tests.support.project import ROOT
from trio_bridge import __version__
from trio_bridge.cli.login_item import login_item
from trio_bridge.link.plugin_files import read_plugin_files
from trio_bridge.link.plugin_setup import PluginSetup, follow_switch, read_setup
from trio_bridge.testing import SimulatedPlugin
from trio_bridge.testing.verdict.client import free_port

AWKWARD = 'C:\\Zoë & "Bo" 100% $HOME'


@pytest.fixture(autouse=True)
def files_port(monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    number = free_port()
    monkeypatch.setenv("TRIO_BRIDGE_PLUGIN_FILES_PORT", str(number))
    return number


def checks_of(cli):
    checks = json.loads(cli("doctor", "--json", "--wait", "0")[1])["checks"]
    return {check["name"]: check for check in checks}


def listening(server):
    sockets = psutil.Process(server.pid).net_connections()
    return {tuple(each.laddr) for each in sockets if each.status == "LISTEN"}


def files_under(folder):
    """All but the pointers to state directories."""
    files = (path for path in folder.rglob("*") if path.is_file() or path.is_symlink())
    return [path for path in files if ".trio-bridge" not in path.parts]


def test_on_prints_the_steps_and_doctor_follows_on_and_off(cli, files_port, monkeypatch, tmp_path):
    assert cli("plugin")[1].startswith("Usage: trio-bridge plugin")
    url = f"http://localhost:{files_port}/"
    code, out, err = cli("plugin", "on")
    assert (code, err, files_under(tmp_path)) == (0, "", [])
    assert all(part in out for part in ("1. Open", f"2. Enter {url}", "3. Switch", "--autostart"))

    monkeypatch.delenv("TRIO_BRIDGE_PLUGIN_FILES_PORT")
    cli("pair")
    out = cli("plugin", "on")[1]
    assert url in out and "paired" in out
    checks = checks_of(cli)
    assert (checks["files"]["status"], url in checks["files"]["detail"]) == ("ok", True)
    assert "reload the plugin" in checks["plugin"]["fix"]

    assert "is off" in cli("plugin", "off")[1]
    assert "files" not in checks_of(cli)
    assert cli("plugin", "off") == (0, "The bundled plugin was already off.\n", "")


@pytest.mark.posix  # Wine does not say which process has a socket.
async def test_a_real_owner_serves_on_loopback_alone(cli, port, files_port, monkeypatch):
    cli("plugin", "on")
    monkeypatch.delenv("TRIO_BRIDGE_PLUGIN_FILES_PORT")  # An agent's window does not have it.
    async with open_server(port=port) as server, httpx2.AsyncClient(trust_env=False) as client:
        config = await client.get(f"http://localhost:{files_port}/config.js")
        bound = listening(server)
    assert f'"ws://127.0.0.1:{port}"' in config.text
    assert ("127.0.0.1", files_port) in bound
    assert {address for address, _ in bound} <= {"127.0.0.1", "::1"}
    assert {a for a, p in bound if p == files_port} == {a for a, p in bound if p == port}


async def test_a_clients_switch_turns_it_on_and_status_gives_the_steps(port, files_port, nursery):
    switch = {"TRIO_BRIDGE_BUNDLED_PLUGIN": "true"}
    steps = f'"Develop from localhost", enter http://localhost:{files_port}/'
    async with (
        open_server(port=port, env=switch) as server,
        httpx2.AsyncClient(trust_env=False) as client,
    ):
        alone = (await server.call("remnote_status"))["structuredContent"]
        assert (await client.get(f"http://localhost:{files_port}/config.js")).is_success
        nursery.start_soon(SimulatedPlugin().run, server.url)
        await server.call("remnote_search", query="planet")
        with_classic = (await server.call("remnote_status"))["structuredContent"]
    assert steps in alone["problem"] and steps in with_classic["warnings"][0]


def test_the_switch_turns_off_only_what_it_turned_on(cli, port, files_port):
    state_dir = Path(os.environ["TRIO_BRIDGE_HOME"], str(port))
    follow_switch(state_dir, True, None)
    assert read_setup(state_dir).files_port == 3003
    follow_switch(state_dir, False, None)
    assert read_setup(state_dir) is None
    cli("plugin", "on")
    for on in (True, False):
        follow_switch(state_dir, on, None)
        assert read_setup(state_dir) == PluginSetup(files_port)


@pytest.mark.posix  # Wine does not say which process has a socket.
async def test_nothing_is_bound_for_a_user_who_has_not_turned_it_on(port, files_port):
    async with open_server(port=port) as server:
        await server.call("remnote_status")
        ports = {number for _, number in listening(server)}
    # The other is the one for guests.
    assert (len(ports), port in ports, files_port in ports) == (2, True, False)


def test_nothing_is_imported_for_a_user_who_has_not_turned_it_on(port):
    command = [sys.executable, "-X", "importtime", "-m", "trio_bridge"]
    log = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    assert "link.owner" in log and "Listening for the RemNote plugin" in log
    for module in ("link.file_server", "link.plugin_files", "cli.plugin", "cli.login_item"):
        assert module not in log


def test_doctor_names_a_busy_port(cli, files_port):
    cli("plugin", "on")
    with socket.create_server(("127.0.0.1", files_port)):
        out = cli("doctor", "--wait", "0", "--timeout", "0.2")[1]
    assert f"port {files_port} on 127.0.0.1 is in use" in out
    assert "[warn] files" in out


@pytest.mark.parametrize("text", ["", "[]", '{"port": 0, "login_item": null}'])
def test_a_damaged_record_is_named_and_on_repairs_it(cli, port, text):
    cli("plugin", "on")
    Path(os.environ["TRIO_BRIDGE_HOME"], str(port), "plugin.json").write_text(text)
    assert "is damaged" in checks_of(cli)["files"]["detail"]
    cli("plugin", "on")
    assert checks_of(cli)["files"]["status"] == "ok"


def test_mistakes_are_named_and_change_nothing(cli, port, monkeypatch, tmp_path):
    for value in ("0", "http", str(port)):
        with monkeypatch.context() as patch:
            patch.setenv("TRIO_BRIDGE_PLUGIN_FILES_PORT", value)
            code, _, err = cli("plugin", "on", "--autostart")
        assert (code, "TRIO_BRIDGE_PLUGIN_FILES_PORT" in err) == (2, True)
    assert files_under(tmp_path) == []

    (tmp_path / "file").touch()
    monkeypatch.setenv("TRIO_BRIDGE_HOME", str(tmp_path / "file"))
    code, _, err = cli("plugin", "on")
    assert (code, "Cannot turn the plugin on" in err) == (1, True)


def test_check_says_why_it_cannot_run(cli):
    for flag, *value in (["--read-only"], ["--within", "Inbox"], ["--write-within", "Inbox"]):
        code, out, err = cli("plugin", "check", flag, *value)
        assert (code, out, flag in err) == (3, "", True)
    cli("plugin", "on")
    code, out, err = cli("plugin", "check", "--wait", "0")
    assert (code, out, "reload the plugin" in err) == (4, "", True)


def test_autostart_writes_a_login_item_as_closed_as_this_shell(cli, port, monkeypatch, tmp_path):
    monkeypatch.setenv("TRIO_BRIDGE_TOKEN", "hush-hush")
    code, out, err = cli("--read-only", "plugin", "on", "--autostart")
    item = login_item(port)
    assert (code, err, str(item.path) in out, "hush-hush" in out) == (0, "", True, False)
    for part in (str(port), "TRIO_BRIDGE_READ_ONLY", "TRIO_BRIDGE_HOME", "hush-hush"):
        assert part in item.path.read_text("utf-8")
    assert os.name != "posix" or item.path.stat().st_mode & 0o077 == 0

    cli("plugin", "on")  # It keeps the item.
    assert "reload" not in checks_of(cli)["plugin"]["fix"]
    item.path.unlink()
    assert "reload" in checks_of(cli)["plugin"]["fix"]

    cli("plugin", "on", "--autostart")
    assert f"Removed {item.path}" in cli("plugin", "off")[1]
    assert files_under(tmp_path) == []


@pytest.mark.posix
def test_a_login_item_is_confined_as_this_shell_is(cli, port, monkeypatch):
    on_a_mac = login_item(port, "darwin")
    monkeypatch.setattr("trio_bridge.cli.plugin.login_item", lambda _: on_a_mac)
    flags = ["--within", "Biology", "--within", "Inbox", "--write-within", "Inbox"]
    assert cli("plugin", "on", "--autostart", "--tools", "remnote", *flags)[0] == 0
    variables = plistlib.loads(on_a_mac.path.read_bytes())["EnvironmentVariables"]
    kept = [variables[f"TRIO_BRIDGE_{name}"] for name in ("WITHIN", "WRITE_WITHIN", "TOOLS")]
    assert kept == ["Biology\nInbox", "Inbox", "remnote"]


def test_the_launch_agent_runs_serve(tmp_path):
    login_item(4102, "darwin").write({"TRIO_BRIDGE_HOME": AWKWARD})
    agent = plistlib.loads((tmp_path / "Library/LaunchAgents/trio-bridge-4102.plist").read_bytes())
    assert (agent["Label"], agent["RunAtLoad"]) == ("trio-bridge-4102", True)
    assert agent["EnvironmentVariables"] == {"TRIO_BRIDGE_HOME": AWKWARD}
    usage = subprocess.check_output([*agent["ProgramArguments"], "--help"], text=True)
    assert usage.startswith("Usage: trio-bridge serve")


@pytest.mark.posix
def test_the_systemd_unit_is_enabled_and_quoted(tmp_path):
    login_item(4102, "linux").write({"TRIO_BRIDGE_HOME": AWKWARD})
    wanted = tmp_path / "systemd/user/default.target.wants/trio-bridge-4102.service"
    assert wanted.readlink() == tmp_path / "systemd/user/trio-bridge-4102.service"
    lines = wanted.read_text("utf-8").splitlines()
    assert r'Environment="TRIO_BRIDGE_HOME=C:\\Zoë & \"Bo\" 100%% $HOME"' in lines
    assert f'ExecStart="{sys.executable}" -P -m trio_bridge serve' in lines


def test_the_startup_folders_batch_file_is_quoted(tmp_path):
    login_item(4102, "win32").write({"TRIO_BRIDGE_HOME": AWKWARD})
    startup = tmp_path / "Microsoft/Windows/Start Menu/Programs/Startup"
    lines = (startup / "trio-bridge-4102.cmd").read_bytes().decode().split("\r\n")
    assert r'set TRIO_BRIDGE_HOME=C:\Zoë ^& ^"Bo^" 100%% $HOME' in lines
    assert f'start "trio-bridge-4102" /min "{sys.executable}" -P -m trio_bridge serve' in lines


def test_the_archive_holds_the_plugin_at_its_root_and_nothing_of_this_bridge(
    cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    code, out, err = cli("plugin", "zip")
    assert (code, out) == (0, f"trio-bridge-plugin-{__version__}.zip\n")
    assert "--repo-url" in err
    with zipfile.ZipFile(out.strip()) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    assert packed == read_plugin_files(3002)
    assert {*packed} == {path.name for path in (ROOT / "trio_bridge/plugin").iterdir()}
    assert {"manifest.json", "README.md", "index.html", "index.js", "index-sandbox.js"} < {*packed}

    assert cli("plugin", "zip", "mine.zip", "--repo-url", "https://example.org/mine")[0] == 0
    shutil.unpack_archive("mine.zip")
    assert json.loads(Path("manifest.json").read_bytes())["repoUrl"] == "https://example.org/mine"

    assert cli("plugin", "zip", "manifest.json")[0] == 2
    assert cli("plugin", "zip", "--repo-url", "mine")[0] == 2
    code, _, err = cli("plugin", "zip", "nowhere/mine.zip")
    assert (code, "Cannot write" in err) == (1, True)
