"""`make conformance`: the official MCP suite and the Inspector against the real server.

The server and the simulated plugin run as processes on free loopback ports. The two programs are
installed into `.tools/`, and so is Node if the one on PATH is too old.

Node comes from conda-forge, through micromamba, mamba or conda.

Only `SCENARIOS` apply. Most others call for fixtures with fixed names and contents, and the product
carries nothing that exists only for a test. `tests/transports/` tests its real tools, resources and
prompts over every transport instead. These are not run:

- `tools-call-*`, `json-schema-2020-12` and `http-custom-header-server-validation` call tools such
  as `test_simple_text`.
- `resources-read-*`, `resources-templates-read` and `prompts-get-*` read `test://` resources and
  `test_*` prompts.
- `elicitation-*` and `input-required-result-*` need test tools, and the bridge never asks a client
  for input.
- `server-sse-polling` needs a test tool, and streams that can be resumed.
- `tasks-*` and `sep-2640-skills-*` test extensions that the bridge does not offer.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import COMMAND
from tests.transports.clients import LEGACY, MODERN
from tests.transports.servers import Servers

TOOLS = Path(__file__).resolve().parents[1] / ".tools"
OLDEST_NODE = (22, 19)
PACKAGES = {
    "@modelcontextprotocol/conformance": "0.2.0-alpha.12",
    "@modelcontextprotocol/inspector": "2.12.0",
}

_BOTH = (
    *("tools-list", "resources-list", "prompts-list", "completion-complete"),
    *("server-sse-multiple-streams", "dns-rebinding-protection"),
)
SCENARIOS = {
    LEGACY: (
        *_BOTH,
        *("server-initialize", "server-session-lifecycle", "ping", "logging-set-level"),
        *("resources-subscribe", "resources-unsubscribe"),
    ),
    MODERN: (
        *_BOTH,
        *("caching", "http-header-validation", "sep-2164-resource-not-found", "server-stateless"),
    ),
}
# Checks within those scenarios that call a tool named `test_*`, which the product does not have.
NEED_FIXTURES = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-server-sends-prompts-list-changed-on-subscription",
    "sep-2575-server-sends-tools-list-changed-on-subscription",
}

# What the Inspector asks, and something that the sample notes or the server must put in its answer.
INSPECTIONS = (
    ("tools/list --strict", "remnote_create_note"),
    ("tools/call --tool-name remnote_read_note --tool-arg remId=astronomy", "Astronomy"),
    ("resources/read --uri remnote://status", "pluginVersion"),
    ("prompts/list", "arguments"),
)


def main():
    path = os.pathsep.join([str(find_node()), os.environ["PATH"]])
    install(os.environ | {"PATH": path})
    with tempfile.TemporaryDirectory() as home, Servers(home, env={"PATH": path}) as servers:
        servers.start("simulate", "--url", servers.plugin_url, "--log-level", "error")
        passed = [*run_suite(servers, Path(home)), *run_inspector(servers)]
    print(f"{sum(passed)} of {len(passed)} passed.")  # noqa: T201
    return 0 if all(passed) else 1


def find_node():
    """The folder of a Node that is new enough."""
    own = TOOLS / "node" / ("" if sys.platform == "win32" else "bin")
    for node in (shutil.which("node"), shutil.which("node", path=own)):
        if node and _version_of(node) >= OLDEST_NODE:
            return Path(node).parent
    if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        channel = ["--override-channels", "--channel", "conda-forge"]
        command = [conda, "create", "--yes", "--quiet", "--prefix", TOOLS / "node", *channel]
        if subprocess.run([*command, "nodejs>=22.19,<23"], check=False).returncode == 0:
            return own
    sys.exit(
        "The conformance suite needs Node 22.19 or newer. Put it on PATH, or install micromamba, "
        "mamba or conda, with which this command fetches Node into .tools/."
    )


def _version_of(node):
    said = subprocess.run([node, "--version"], capture_output=True, text=True, check=False).stdout
    return tuple(map(int, re.findall(r"\d+", said)))


def install(env):
    folder = TOOLS / "conformance"
    stamp, wanted = folder / "installed", [f"{name}@{pin}" for name, pin in PACKAGES.items()]
    if stamp.is_file() and stamp.read_text().split() == wanted:
        return
    folder.mkdir(parents=True, exist_ok=True)
    npm = shutil.which("npm", path=env["PATH"])
    flags = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"]
    command = [npm, "install", "--prefix", folder, *flags, *wanted]
    if npm is None or subprocess.run(command, env=env, check=False).returncode != 0:
        sys.exit(f"Could not install {' and '.join(wanted)}. That needs npm and its registry.")
    stamp.write_text("\n".join(wanted))


def run_suite(servers, home):
    url = f"http://127.0.0.1:{servers.http_port}/mcp"
    for version, scenarios in SCENARIOS.items():
        for scenario in scenarios:
            folder = home / version / scenario
            choice = ["--scenario", scenario, "--spec-version", version, "--output-dir", folder]
            done = _run(servers, "conformance", "server", "--url", url, *choice)
            files = folder.rglob("checks.json")
            checks = [check for file in files for check in json.loads(file.read_text("utf-8"))]
            good = sum(check["status"] == "SUCCESS" for check in checks)
            bad = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
            unexpected = [check for check in bad if check["id"] not in NEED_FIXTURES]
            name = f"{version} {scenario}: {good} passed"
            name += f", {len(bad)} need test tools" if bad and not unexpected else ""
            detail = json.dumps(unexpected, indent=1) if unexpected else done.stdout + done.stderr
            yield _report(good > 0 and not unexpected, name, detail)


def run_inspector(servers):
    base = f"http://127.0.0.1:{servers.http_port}"
    # The Inspector passes on few variables, and would take a `-m` for a flag of its own.
    script = shutil.which("trio-bridge", path=Path(COMMAND[0]).parent)
    variables = [f"{name}={servers.env[name]}" for name in ("REMNOTE_WS_PORT", "TRIO_BRIDGE_HOME")]
    targets = {
        "stdio": [script, "-e", variables[0], "-e", variables[1]],
        "http": [f"{base}/mcp"],
        "sse": [f"{base}/sse"],
    }
    for transport, target in targets.items():
        for era in ("legacy", "modern"):
            for question, expected in INSPECTIONS:
                asking = ["--connect-timeout", "100000"]
                asking += ["--protocol-era", era, "--method", *question.split()]
                done = _run(servers, "mcp-inspector", "--cli", *target, *asking)
                passed = done.returncode == 0 and expected in done.stdout
                name = f"Inspector, {transport}, {era}: {question.split()[0]}"
                yield _report(passed, name, done.stdout + done.stderr)


def _run(servers, program, *arguments):
    command = [shutil.which(program, path=TOOLS / "conformance/node_modules/.bin"), *arguments]
    return subprocess.run(
        command, env=servers.env, capture_output=True, encoding="utf-8", timeout=120, check=False
    )


def _report(passed, name, detail):
    print(f"ok      {name}" if passed else f"FAILED  {name}\n{detail}", flush=True)  # noqa: T201
    return passed


if __name__ == "__main__":
    sys.exit(main())
