"""The public surface is a promise, so it changes only on purpose."""

import json

import jsonschema
import pytest

from tests import surface
from trio_bridge.cli.options import LOGGING, SETTINGS
from trio_bridge.server.schema import describe


@pytest.mark.parametrize("name", surface.GENERATED)
def test_the_generated_file_is_current(name):
    committed = (surface.REPOSITORY / name).read_text(encoding="utf-8")
    assert committed == surface.GENERATED[name](), "if intended, run: python -m tests.surface"


def test_the_tools_are_cheap_to_list():
    parts = [
        (t["name"], t["description"], t["inputSchema"]) for t in map(describe, surface.tools())
    ]
    assert len(json.dumps(parts, ensure_ascii=False)) / len(parts) < 830


def test_every_argument_is_typed_and_described():
    for tool in map(describe, surface.tools()):
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        for name, member in tool["inputSchema"]["properties"].items():
            assert {"type", "description"} <= member.keys(), (tool["name"], name)


def test_every_shared_flag_and_variable_is_documented():
    page = (surface.REPOSITORY / "docs/configuration.md").read_text(encoding="utf-8")
    flags = [option.flag for option in SETTINGS + LOGGING if option.flag]
    assert [name for name in flags + surface.variables() if f"`{name}" not in page] == []
