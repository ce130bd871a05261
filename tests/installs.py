"""Installs the project in each way that a user might, and uses it from outside the checkout.

`make installs` runs this. It downloads packages, so `make test` leaves it out. The installs from
git take the last commit; the others take the files as they are.
"""

import os
import sys
import zipfile
from functools import partial
from pathlib import Path

import httpx2
import pytest
import trio

from tests.support.installers import PLATFORMS, UV, WHEELS_ONLY, run
from tests.support.processes import open_server, text_of
from tests.support.project import ROOT
from trio_bridge import __version__
from trio_bridge.cli.login_item import login_item
from trio_bridge.link.plugin_files import read_plugin_files
from trio_bridge.testing import SimulatedPlugin
from trio_bridge.testing.verdict.client import HELLO, free_port

pytestmark = pytest.mark.timeout(900)  # A first download may be slow.

SCRIPTS = "Scripts" if os.name == "nt" else "bin"

USERS_TEST = """
async def test_a_write(remnote_bridge):
    await remnote_bridge.call("remnote_create_note", title="Installed")
    assert len(remnote_bridge.notes.titled("Installed")) == 1
"""
UNRELATED_TEST = """
import sys

def test_little_is_loaded():
    ours = {name for name in sys.modules if name.startswith(("trio_bridge", "mcp"))}
    assert ours == {"trio_bridge", "trio_bridge.pytest_plugin"}
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """By default uv builds the sdist, and then the wheel from that."""
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--python", sys.executable, "--out-dir", folder, ROOT)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module", params=["wheel", "git", "pipx", "uv tool"])
def commands(request, tmp_path_factory, wheel):
    """The folder that holds the installed commands."""
    folder = tmp_path_factory.mktemp("install") / "a folder"
    commands = folder / SCRIPTS
    if request.param == "pipx":
        places = {"PIPX_HOME": folder.with_name("pipx"), "PIPX_MAN_DIR": folder / "man"}
        run(sys.executable, "-m", "pipx", "install", ROOT, PIPX_BIN_DIR=commands, **places)
    elif request.param == "uv tool":
        places = {"UV_TOOL_DIR": folder / "tools", "UV_TOOL_BIN_DIR": commands}
        run(*UV, "tool", "install", "--python", sys.executable, ROOT, **places)
    else:
        source = wheel if request.param == "wheel" else f"git+{ROOT.as_uri()}"
        run(sys.executable, "-m", "venv", folder)
        run(commands / "pip", "install", source)
    return commands


@pytest.fixture(scope="module")
def their_pytest(commands):
    """pip takes the project that is already there, and adds what its extra lists."""
    run(commands / "pip", "install", "trio-bridge[test]")
    return commands / "pytest"


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_both_routes_to_a_wheel_ship_the_whole_package_and_nothing_else(wheel, tmp_path):
    run(*UV, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, ROOT)
    assert files_in(tmp_path / wheel.name) == files_in(wheel)
    shipped = {name for name in files_in(wheel) if ".dist-info/" not in name}
    source = (ROOT / "trio_bridge").rglob("*")
    kept = [path for path in source if path.is_file() and path.suffix != ".pyc"]
    assert shipped == {path.relative_to(ROOT).as_posix() for path in kept}
    assert "trio_bridge/py.typed" in shipped


@pytest.mark.parametrize("python", ["3.11", "3.15"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_wheels_alone_will_do(platform, python):
    target = ("--python-platform", platform, "--python-version", python)
    # In two steps: asked for wheels at once, uv would go back to versions that no user gets.
    run(*UV, "pip", "compile", ROOT / "pyproject.toml", *target, "--output-file", "chosen.txt")
    assert "zstandard==" in run(*UV, "pip", "compile", "chosen.txt", *target, *WHEELS_ONLY)


def test_the_demo(commands):
    assert "remnote_create_note" in run(commands / "trio-bridge", "demo")


@pytest.mark.parametrize("command", ["trio-bridge", "remnote-mcp-server"])
async def test_stdio_with_its_markdown(commands, command, nursery):
    plugin = SimulatedPlugin()
    async with open_server(command=[commands / command], initialize=False) as server:
        hello = (await server.request("initialize", HELLO))["result"]
        await server.notify("notifications/initialized")
        nursery.start_soon(plugin.run, server.url)
        await plugin.wait_connected()
        await server.call("remnote_create_note", title="Installed")
        playbook = text_of(await server.call("remnote_get_playbook"))
    assert hello["serverInfo"]["version"] == __version__
    assert "remnote_" in hello["instructions"] and "remnote_search" in playbook
    assert len(plugin.notes.titled("Installed")) == 1


async def test_the_bundled_plugin_is_served_checked_and_packed(commands, nursery, monkeypatch):
    command, port, files_port = commands / "trio-bridge", free_port(), free_port()
    for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, os.getcwd())
    plugin = partial(run, command, "plugin", REMNOTE_WS_PORT=port)
    source = read_plugin_files(3002)
    assert files_in(plugin("zip").strip()) == source

    plugin("on", "--autostart", TRIO_BRIDGE_PLUGIN_FILES_PORT=files_port)
    assert login_item(port).path.is_file()
    async with (
        open_server(command=[command], port=port) as server,
        httpx2.AsyncClient(trust_env=False) as client,
    ):
        served = await client.get(f"http://localhost:{files_port}/relay.js")
        nursery.start_soon(SimulatedPlugin("bundled").run, server.url)
        report = await trio.to_thread.run_sync(plugin, "check")
    assert (served.content, report.splitlines()[-1]) == (source["relay.js"], "No mismatch.")
    plugin("off")
    assert not login_item(port).path.exists()


def test_a_seeded_run_with_its_page(commands):
    run(commands / "trio-bridge", "chaos", "--seed", "0", "--timeline", "run.html")
    assert "<style>" in Path("run.html").read_text("utf-8")


# pipx and uv tool install only commands, so the plugin is not for them.
@pytest.mark.parametrize("commands", ["wheel", "git"], indirect=True)
@pytest.mark.parametrize("suite", [USERS_TEST, UNRELATED_TEST], ids=["ours", "unrelated"])
def test_the_pytest_plugin(their_pytest, suite):
    Path("test_it.py").write_text(suite, "utf-8")
    assert "1 passed" in run(their_pytest, "-W", "error")


@pytest.fixture(scope="module")
def old_pytest(wheel, tmp_path_factory):
    """As in Debian 12."""
    folder = tmp_path_factory.mktemp("old")
    run(*UV, "venv", "--python", sys.executable, folder)
    run(*UV, "pip", "install", "--python", folder, wheel, "pytest==7.2.1", "pluggy==1.0.0")
    return folder / SCRIPTS / "pytest"


def test_a_pytest_too_old_for_the_fixtures_still_runs_other_suites(old_pytest):
    Path("test_it.py").write_text(UNRELATED_TEST, "utf-8")
    assert "1 passed" in run(old_pytest, "test_it.py")
