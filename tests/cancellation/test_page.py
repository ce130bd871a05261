"""Holds the rest of docs/cancellation.md to the code. javascript.py runs the example for node."""

import ast
import re
import runpy
import subprocess
import sys

import pytest

from tests.cancellation.page import BLOCKS, DOCS, PAGE, ROOT, examples, table
from trio_bridge import calls
from trio_bridge.cli import exiting
from trio_bridge.kagi import stream
from trio_bridge.link import connection, heartbeat
from trio_bridge.remnote.journal import database
from trio_bridge.server import stdio
from trio_bridge.server.http import sessions

PYTHON = examples("python")


@pytest.mark.parametrize(("code", "output"), PYTHON, ids=range(1, len(PYTHON) + 1))
def test_the_example_prints_what_the_page_says(code, output):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == (output, "", 0)


def test_no_example_depends_on_the_order_in_which_trio_runs_tasks(capsys):
    for code, output in PYTHON:
        for _ in range(20 if "trio.run" in code else 0):
            exec(code, {})
            assert capsys.readouterr().out == output


def test_every_block_is_an_example_that_is_run_or_its_output():
    assert {kind for kind, _ in BLOCKS[::2]} == {"python", "js"}
    assert {kind for kind, _ in BLOCKS[1::2]} == {"text"}


def holds_off_cancellation(node):
    match node:
        case ast.keyword(arg="shield") | ast.Attribute(attr="shield", ctx=ast.Store()):
            return True
        case ast.Call(func=ast.Attribute(value=ast.Attribute(attr="to_thread"))):
            given = {keyword.arg: ast.unparse(keyword.value) for keyword in node.keywords}
            return given.get("abandon_on_cancel") != "True"
    return False


def shields_in(node, names=()):
    if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        names = (*names, node.name)
    if holds_off_cancellation(node):
        yield ".".join(names)
    for child in ast.iter_child_nodes(node):
        yield from shields_in(child, names)


def test_every_shield_is_listed_with_a_bound():
    found = [
        f"[`{name}`](../{path.relative_to(ROOT).as_posix()})"
        for path in ROOT.glob("trio_bridge/**/*.py")
        if "testing" not in path.relative_to(ROOT).parts
        for name in shields_in(ast.parse(path.read_bytes()))
    ]
    listed = table("Where")
    assert sorted(found) == sorted(listed)
    assert all(row["Why"] and row["Bound"] for row in listed.values())


@pytest.mark.parametrize(
    "words",
    [
        f"its {calls.MAX_CALL_SECONDS} s limit",
        f"a call ends within {calls.MAX_CALL_SECONDS} s",
        f"a write stuck for {connection.WRITE_TIMEOUT:g} s",
        f"every {heartbeat.PING_INTERVAL:g} s, and allows {heartbeat.SILENCE_LIMIT:g} s",
        f"gives calls {stdio._FINISH_SECONDS} s to finish",
        f"{stdio._FLUSH_SECONDS} s after the reader ends",
        f"waits {database.MAX_LOCK_WAIT_SECONDS} s at most",
        f"of {stream.MAX_STREAM_BYTES >> 20} MiB at most",
        f"ends a server's process {exiting._LAST_RESORT_SECONDS} s",
        f"the {sessions.MAX_IDLE_SECONDS // 60} minutes after which",
    ],
)
def test_the_figures_are_the_products(words):
    assert words in re.sub(r"\s+", " ", PAGE)


def test_the_picture_is_of_a_run_of_todays_code():
    picture = runpy.run_path(str(DOCS / "pictures" / "draw_cancellation.py"))["picture"]()
    assert picture == (DOCS / "cancellation.svg").read_text("utf-8"), "Run `make pictures`."
