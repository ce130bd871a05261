"""Only `classic/` knows the classic plugin, and every write passes through `Write.apply`."""

import ast
import json
import re

import pytest

from tests.remnote.pinned import FOLDER
from tests.support.project import ROOT

PACKAGE = ROOT / "trio_bridge"
CLASSIC = PACKAGE / "remnote/classic"
BUNDLED = PACKAGE / "remnote/bundled"

SENT = [
    request
    for file in FOLDER.iterdir()
    for line in file.read_text(encoding="utf-8").splitlines()
    for request in json.loads(line)["sent"]
]
ACTIONS = {action for request in SENT for action in request}
# Plain words such as "title" have other uses, and the journal stores these two by the same names.
MEMBERS = {
    member
    for request in SENT
    for payload in request.values()
    for member in payload
    if not member.islower()
} - {"remId", "tagRemId"}
ANSWER_MEMBERS = {"remIds", "oldIsDocument", "oldParentRemId", "acceptWriteOperations"}
VERSION = re.compile(r"(?<![\w.])0\.\d")
WORDING = re.compile(
    "operations? (are|is) disabled|Unknown action|Table not found|cursor expired"
    "|parent does not match|[Ss]ibling note not found"
)


def classic_knowledge(source):
    strings = [
        node.value
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    comments = re.findall(r"# .*", source)
    return [
        *(text for text in strings if text in ACTIONS | MEMBERS | ANSWER_MEMBERS),
        *(text for text in strings + comments if VERSION.search(text) or WORDING.search(text)),
        *re.findall(r"\.(?:said|dialect|release)\b", source),
    ]


def sources(*folders):
    files = [file for folder in folders for file in (PACKAGE / folder).rglob("*.py")]
    return {file: file.read_text(encoding="utf-8") for file in files}


def test_no_other_file_knows_an_action_a_payload_a_version_or_the_plugins_wording():
    found = {
        file.relative_to(PACKAGE).as_posix(): classic_knowledge(source)
        for file, source in sources("remnote", "outlines").items()
        if file.parent not in (CLASSIC, BUNDLED)
    }
    assert found.pop("remnote/errors.py") == [".said"]  # It only carries the words.
    assert {file: knowledge for file, knowledge in found.items() if knowledge} == {}


@pytest.mark.parametrize(
    "source",
    ['ask("read_note")', 'x = {"childLimit": 1}', "# Before 0.15.", '"Unknown action" in error'],
)
def test_each_kind_of_knowledge_would_be_found(source):
    assert classic_knowledge(source)


@pytest.mark.parametrize(
    ("call", "callers"),
    [
        (r"notebook\.apply\(", {"remnote/session.py"}),
        (r"steps\.send\(", {"remnote/classic"}),
        (
            r"plugin\.request\(",
            {"remnote/classic", "remnote/bundled", "remnote/journal/step_sender.py"},
        ),
    ],
)
def test_there_is_one_way_to_the_plugin(call, callers):
    files = [f for f, text in sources("remnote", "server", "cli").items() if re.search(call, text)]
    places = {file.parent if file.parent in (CLASSIC, BUNDLED) else file for file in files}
    assert {place.relative_to(PACKAGE).as_posix() for place in places} == callers
