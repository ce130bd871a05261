"""Generates the reference of tools, resources and prompts, and the snapshot of the public surface.

Run `python -m tests.surface` after a deliberate change, and review the difference.
"""

import json
import re
from pathlib import Path

import click

from tests.python_surface import pytest_names, python
from tests.result_shapes import RESULTS, shape
from trio_bridge import __version__
from trio_bridge.app import build_toolbox
from trio_bridge.cli.root import root
from trio_bridge.server.http.routes import ROUTES
from trio_bridge.server.prompts import PROMPTS
from trio_bridge.server.resources import RESOURCES
from trio_bridge.server.schema import BOUND_KEYWORDS, describe
from trio_bridge.settings import Settings

REPOSITORY = Path(__file__).resolve().parents[1]

PREFACE = """\
# Tools

<!-- Generated from the tools' declarations by `python -m tests.surface`. -->

An argument that is `null` counts as left out. Lists, objects, numbers and booleans may also be sent
as JSON inside a string. An error is text that starts with its outcome: `refused`, `not sent` or
`unknown`. `--read-only` leaves only the tools that read. [Resources](#resources) and
[prompts](#prompts) follow the tools.
"""
EFFECTS = {"reads": "Reads", "adds": "Adds", "overwrites": "Overwrites"}
UNITS = {"string": "length ", "array": "items: "}


def tools():
    return build_toolbox(Settings()).tools


def variables():
    """Every environment variable that the source names, wherever it is read."""
    pattern = re.compile(r'"((?:TRIO_BRIDGE|REMNOTE|KAGI)_[A-Z_]+)"')
    sources = (REPOSITORY / "trio_bridge").rglob("*.py")
    return sorted({name for path in sources for name in pattern.findall(path.read_text("utf-8"))})


def commands():
    context = click.Context(root)
    found = {"trio-bridge": root} | {
        name: root.get_command(context, name) for name in root.list_commands(context)
    }
    found |= {f"plugin {name}": command for name, command in found["plugin"].commands.items()}
    return {
        name: sorted(word for each in command.params for word in each.opts + each.secondary_opts)
        for name, command in found.items()
    }


def snapshot():
    surface = {
        "commands": commands(),
        "variables": variables(),
        "routes": {path: " ".join(methods) for path, methods in ROUTES.items()},
        "python": python(),
        "pytest": pytest_names(),
        "tools": {
            entry["name"]: {
                "annotations": [hint for hint, holds in entry["annotations"].items() if holds],
                "inputSchema": _without_prose(entry["inputSchema"]),
                "result": shape(RESULTS[entry["name"]]),
            }
            for entry in map(describe, tools())
        },
        "resources": {resource.uri: resource.mime_type for resource in RESOURCES},
        "prompts": {
            prompt.name: {each.name: {"required": each.required} for each in prompt.arguments}
            for prompt in PROMPTS
        },
    }
    return json.dumps(surface, indent=1, ensure_ascii=False) + "\n"


def _without_prose(schema):
    """Wording is no promise, and the reference pins it anyway."""
    kept = {keyword: value for keyword, value in schema.items() if keyword != "description"}
    if "items" in kept:
        kept["items"] = _without_prose(kept["items"])
    if "properties" in kept:
        kept["properties"] = {name: _without_prose(s) for name, s in kept["properties"].items()}
    return kept


def reference():
    index = ["| Tool | What for | Effect |", "|---|---|---|"]
    index += [
        _row(f"[`{tool.name}`](#{tool.name})", tool.title, EFFECTS[tool.effect]) for tool in tools()
    ]
    return "\n".join([PREFACE, *index, "", *map(_section, tools()), _resources(), _prompts()])


def _resources():
    rows = [
        _row(f"`{r.uri}`", f"`{r.mime_type}`", f"`{r.tool}`", _as_text(r.description))
        for r in RESOURCES
    ]
    intro = "[Resources and logs](resources.md) covers paging, errors and subscriptions."
    table = ["| URI | Type | Offered with | What it holds |", "|---|---|---|---|", *rows]
    return "\n".join(["# Resources", "", intro, "", *table, ""])


def _prompts():
    return "\n".join(["# Prompts", "", *map(_prompt_section, PROMPTS)])


def _prompt_section(prompt):
    needs = ", ".join(f"`{name}`" for name in sorted(prompt.tools))
    lines = [f"## {prompt.name}", "", f"{_as_text(prompt.description)} Offered with {needs}.", ""]
    lines += ["| Argument | Default | Completes | Meaning |", "|---|---|---|---|"]
    for each in prompt.arguments:
        default = "required" if each.required else each.default and f"`{each.default}`"
        completes = each.suggest.__name__.replace("_", " ") if each.suggest else ""
        lines.append(_row(f"`{each.name}`", default, completes, _as_text(each.description)))
    return "\n".join(lines) + "\n"


def _section(tool):
    rows = list(_argument_rows(describe(tool)["inputSchema"]))
    table = ["| Argument | Type | Default | Meaning |", "|---|---|---|---|", *rows]
    lines = [f"## {tool.name}", "", _as_text(tool.description), ""]
    lines += table if rows else ["It takes no arguments."]
    if tool.unsupported:
        lines += ["", "Not supported: " + ", ".join(f"`{n}`" for n in tool.unsupported) + "."]
    return "\n".join(lines) + "\n"


def _argument_rows(schema, prefix=""):
    for name, member in schema.get("properties", {}).items():
        default = f"`{json.dumps(member['default'])}`" if "default" in member else ""
        if name in schema.get("required", ()):
            default = "required"
        meaning = _as_text(member.get("description", ""))
        yield _row(f"`{prefix}{name}`", _type(member), default, meaning)
        yield from _argument_rows(member, f"{prefix}{name}.")
        yield from _argument_rows(member.get("items", {}), f"{prefix}{name}[].")


def _type(schema):
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    kind = schema["type"]
    name = f"list of {_type(schema['items'])}" if kind == "array" else kind
    low, high = map(schema.get, BOUND_KEYWORDS.get(kind, ("", "")))
    if low is None and high is None:
        return name
    bounds = f"{low} or more" if high is None else f"{low or 0} to {high}"
    return f"{name} ({UNITS.get(kind, '')}{bounds})"


def _as_text(prose):
    """Outside code spans, keep card syntax and the like from being read as markup."""
    parts = prose.split("`")
    parts[::2] = [re.sub(r"([<*\[])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def _row(*cells):
    return "| " + " | ".join(c.replace("|", "\\|").replace("\n", " ") for c in cells) + " |"


def claude_plugin():
    """Claude Code reads this file straight from git, so no build can put the version in."""
    manifest = json.loads((REPOSITORY / ".claude-plugin/plugin.json").read_bytes())
    return json.dumps(manifest | {"version": __version__}, indent=2) + "\n"


GENERATED = {
    "docs/tools.md": reference,
    "tests/surface.json": snapshot,
    ".claude-plugin/plugin.json": claude_plugin,
}

if __name__ == "__main__":
    for name, generate in GENERATED.items():
        (REPOSITORY / name).write_text(generate(), encoding="utf-8", newline="\n")
