"""Installs the Claude Desktop extension and the Claude Code plugin with their maker's own tools.

`make installs` runs this. It needs Node and npm, and keeps those tools in `.tools/clients`.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import httpx2
import pytest
import trio

from tests.support.installers import PLATFORMS, UV, WHEELS_ONLY, run
from tests.support.processes import open_server, text_of
from tests.support.project import ROOT
from trio_bridge import __version__
from trio_bridge.testing import SimulatedPlugin
from trio_bridge.testing.verdict.client import free_port

pytestmark = pytest.mark.timeout(900)  # A first download may be slow.

TOOLS = ROOT / ".tools/clients"
PACKAGES = ("@anthropic-ai/mcpb@2.1.2", "@anthropic-ai/claude-code@2.1.358")

# The library function by which Claude Desktop turns a user's settings into a command.
AS_DESKTOP_WOULD = """
const [extensionPath, settings] = process.argv.slice(1);
const { getMcpConfigForManifest } = await import("@anthropic-ai/mcpb");
const { readFileSync } = await import("node:fs");
const manifest = JSON.parse(readFileSync(`${extensionPath}/manifest.json`));
const options = { systemDirs: {}, pathSeparator: "/", userConfig: JSON.parse(settings) };
console.log(JSON.stringify(await getMcpConfigForManifest({ manifest, extensionPath, ...options })));
"""


@pytest.fixture(scope="module")
def tools():
    """Finds a tool by name. uv gets onto PATH, and keeps to this Python and the user's cache."""
    npm = shutil.which("npm") or pytest.fail("These tests need Node and npm on PATH.")
    TOOLS.mkdir(parents=True, exist_ok=True)
    run(npm, "install", "--prefix", TOOLS, "--prefer-offline", "--no-audit", *PACKAGES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setenv("UV_PYTHON", sys.executable)
        patch.setenv("UV_CACHE_DIR", run(*UV, "cache", "dir").strip())
        patch.delenv("PYTHONPATH", raising=False)
        yield lambda name: shutil.which(name, path=TOOLS / "node_modules/.bin")


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def extension(tools, tmp_path_factory):
    """Unpacked, and with its dependencies, as Claude Desktop leaves it."""
    folder = tmp_path_factory.mktemp("desktop") / "Claude Extensions"
    built = run(sys.executable, ROOT / "scripts/build_mcpb.py", folder.parent).strip()
    run(tools("mcpb"), "unpack", built, folder)
    run(*UV, "sync", "--directory", folder)
    return folder


@pytest.fixture
def open_extension(extension, monkeypatch):
    def with_settings(port=None, **settings):
        with monkeypatch.context() as patch:
            patch.chdir(TOOLS)
            script = ("--input-type=module", "--eval", AS_DESKTOP_WOULD)
            config = json.loads(run("node", *script, extension, json.dumps(settings)))
        command = [config["command"], *config["args"]]
        return open_server(command=command, env=config["env"], port=port)

    return with_settings


async def attach(plugin, server, nursery):
    nursery.start_soon(plugin.run, server.url)
    with trio.fail_after(60):
        await plugin.wait_connected()
    return plugin


def test_the_extension_is_valid(tools, extension):
    assert "validation passes" in run(tools("mcpb"), "validate", extension / "manifest.json")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_extension_needs_wheels_alone(extension, platform):
    """`uv run` chooses for all platforms at once, and so may choose otherwise than pip."""
    python = (extension / ".python-version").read_text("utf-8").strip()
    flags = ("--no-emit-project", "--no-hashes", "--output-file", Path("chosen.txt").absolute())
    run(*UV, "export", "--directory", extension, *flags)
    target = ("--python-platform", platform, "--python-version", python)
    chosen = run(*UV, "pip", "compile", "chosen.txt", *target, *WHEELS_ONLY)
    assert ("cryptography==48" in chosen) == (platform == "x86_64-apple-darwin")


async def test_the_extension_writes_with_no_setting_touched(open_extension, nursery):
    async with open_extension() as server:
        plugin = await attach(SimulatedPlugin(), server, nursery)
        await server.call("remnote_create_note", title="Installed")
        status = (await server.call("remnote_status"))["structuredContent"]
        kagi = text_of(await server.call("kagi_search_fetch", queries=["x"]))
    assert len(plugin.notes.titled("Installed")) == 1
    assert (status["serverVersion"], "warnings" in status) == (__version__, False)
    assert "No Kagi session token was found" in kagi


async def test_the_extension_keeps_to_reading_one_folder(open_extension, nursery):
    async with open_extension(read_only=True, within="Astronomy") as server:
        await attach(SimulatedPlugin(), server, nursery)
        status = (await server.call("remnote_status"))["structuredContent"]
    assert status["readOnly"] and "Astronomy" in status["within"]


async def test_the_extension_turns_the_bundled_plugin_on_and_off(
    open_extension, nursery, monkeypatch, tmp_path
):
    monkeypatch.setenv("TRIO_BRIDGE_PLUGIN_FILES_PORT", str(files_port := free_port()))
    url = f"http://localhost:{files_port}/"
    await trio.Path("deck.md").write_text("Capital of Peru >> Lima", "utf-8")
    async with (
        open_extension(bundled_plugin=True, files=str(tmp_path)) as server,
        httpx2.AsyncClient(trust_env=False) as client,
    ):
        steps = text_of(await server.call("remnote_status"))
        served = await client.get(f"{url}config.js")
        plugin = await attach(SimulatedPlugin("bundled"), server, nursery)
        await server.call("remnote_import", path="deck.md", parent="Astronomy", dryRun=False)
    assert "Develop from localhost" in steps and url in steps
    assert f'"{__version__}"' in served.text
    assert len(plugin.notes.titled("Capital of Peru")) == 1
    async with open_extension(port=server.port) as server:
        assert url not in text_of(await server.call("remnote_status"))


@pytest.mark.parametrize(
    ("setting", "variable"),
    [("kagi_session_link", "KAGI_SESSION_TOKEN"), ("kagi_api_key", "KAGI_API_KEY")],
)
async def test_the_extension_passes_on_a_kagi_secret(open_extension, setting, variable):
    """One that is malformed, so that the answer names its variable and nothing is sent."""
    async with open_extension(**{setting: "not a secret"}) as server:
        assert f"{variable} holds" in text_of(await server.call("kagi_search_fetch", queries=["x"]))


@pytest.fixture
def marketplace(tmp_path):
    """What a clone would hold, with the files as they are."""
    listed = run("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "clone" / name)
    return tmp_path / "clone"


async def test_the_claude_code_plugin(tools, marketplace, tmp_path, monkeypatch, nursery):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    monkeypatch.setenv("REMNOTE_WS_PORT", str(free_port()))
    claude = tools("claude")
    run(claude, "plugin", "validate", marketplace, "--strict")
    run(claude, "plugin", "marketplace", "add", marketplace)
    run(claude, "plugin", "install", "remnote@trio-bridge")
    # Claude Code starts no server until a person has trusted the folder, so the test starts it.
    assert "plugin:remnote:remnote: uv run" in run(claude, "mcp", "list")

    listed = json.loads(run(claude, "plugin", "list", "--json"))
    [installed] = [each for each in listed if each["id"] == "remnote@trio-bridge"]
    assert installed["version"] == __version__
    manifest = await trio.Path(installed["installPath"], ".claude-plugin/plugin.json").read_text()
    for name, folder in {"ROOT": installed["installPath"], "DATA": tmp_path / "data"}.items():
        manifest = manifest.replace(f"${{CLAUDE_PLUGIN_{name}}}", Path(folder).as_posix())
    config = json.loads(manifest)["mcpServers"]["remnote"]
    command = [config["command"], *config["args"]]
    async with open_server(command=command, env=config["env"]) as server:
        plugin = await attach(SimulatedPlugin(), server, nursery)
        await server.call("remnote_create_note", title="Installed")
    assert len(plugin.notes.titled("Installed")) == 1
