"""Runs the examples in docs/harness.md, and holds its tables to the code."""

import json
import re
import shlex
from pathlib import Path

from attrs import fields

from trio_bridge import testing
from trio_bridge.cli.simulate import simulate
from trio_bridge.testing.faults import FAULTS

pytest_plugins = ["pytester"]

MANUAL = (Path(__file__).parents[2] / "docs" / "harness.md").read_text(encoding="utf-8")


def examples(language):
    found = re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)
    assert found
    return found


def test_the_python_examples_run(pytester):
    # Those that are scripts run as they are collected.
    pytester.makepyfile(**{f"test_{n}": code for n, code in enumerate(examples("python"))})
    pytester.runpytest_subprocess(timeout=120).assert_outcomes(passed=2 + len(testing.VERSIONS))


def test_the_command_is_accepted():
    [command] = examples("sh")
    context = simulate.make_context("simulate", shlex.split(command.replace("\\\n", ""))[2:])
    assert context.params["faults"] == [testing.ReplyLate(6, action="create_note", nth=1)]


def test_the_notes_file_loads():
    [notes] = examples("json")
    assert testing.KnowledgeBase.from_json(json.loads(notes)).outline("french") == "- chat >> cat\n"


def test_every_fault_and_option_is_listed():
    for kind in FAULTS:
        options = ", ".join(option.name for option in fields(kind) if not option.kw_only)
        assert f"`{kind.__name__}({options})`" in MANUAL
    for option in simulate.params:
        assert option.name in ("log_level", "log_file") or f"`{option.opts[0]}" in MANUAL
