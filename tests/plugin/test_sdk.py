"""RemNote's own SDK, in the same browser, posts the same messages as the plugin."""

import json
import shutil
import subprocess

import pytest

from tests.plugin.browser import PAGES, leave_out
from tests.plugin.scenario import play
from tests.plugin.stage import serve_files
from tests.support.notes import system_on
from tests.support.project import ROOT
from trio_bridge.link import file_server
from trio_bridge.testing.relay import ALLOWED

MODULES = ROOT / "node_modules"
MANIFEST = ROOT / "trio_bridge/plugin/manifest.json"
TEXT = ["Plain ", {"i": "m", "text": "bold", "b": True}, {"i": "q", "_id": "b"}]


def on_note(name, **args):
    return f"note.{name}", {"remId": "a", **args}


# For each method: the SDK's function, and sample arguments in the order that it takes them.
USES = {
    "card.findMany": ("card.findMany", {"ids": ["c"]}),
    "card.findOne": ("card.findOne", {"id": "c"}),
    "card.getAll": ("card.getAll", {}),
    "card.getType": ("oneCard.getType", {"id": "c"}),
    "date.getTodaysDoc": ("date.getTodaysDoc", {}),
    "focus.getFocusedRem": ("focus.getFocusedRem", {}),
    "kb.getCurrentKnowledgeBaseData": ("kb.getCurrentKnowledgeBaseData", {}),
    "kb.isPrimaryKnowledgeBase": ("kb.isPrimaryKnowledgeBase", {}),
    "powerup.getPowerupByCode": ("powerup.getPowerupByCode", {"powerupCode": "o"}),
    "search.search": (
        "search.search",
        {"queryText": TEXT, "searchContextRemId": "a", "options": {"numResults": 5}},
    ),
    "settings.getSetting": ("settings.getSetting", {"settingId": "forbid-writes"}),
    "window.getFocusedPaneId": ("window.getFocusedPaneId", {}),
    "window.getOpenPaneRemId": ("window.getOpenPaneRemId", {"paneId": "p"}),
    "rem.createSingleRemWithMarkdown": (
        "rem.createSingleRemWithMarkdown",
        {"markdown": "marker", "parentId": "a"},
    ),
    "rem.findByName": ("rem.findByName", {"name": TEXT, "parentId": None}),
    "rem.findMany": ("rem.findMany", {"remIds": ["a", "b"]}),
    "rem.findOne": ("rem.findOne", {"remId": "a"}),
    "rem.getAll": ("rem.getAll", {}),
    "rem.isMultilineCard": on_note("isCardItem"),
    "rem.setIsMultilineCard": on_note("setIsCardItem", isCardItem=True),
    "rem.isSlot": on_note("isProperty"),
    "rem.setIsSlot": on_note("setIsProperty", isSlot=True),
}
ON_A_NOTE = {
    "addPowerup": {"powerupCode": "mc"},
    "addTag": {"tagId": "b"},
    "getOrCreateAliasWithText": {"aliasText": TEXT},
    "getPowerupProperty": {"powerupCode": "de", "powerupSlot": "s"},
    "getTagPropertyValue": {"propertyId": "b"},
    "hasPowerup": {"powerupCode": "o"},
    "positionAmongstSiblings": {"portalId": "b"},
    "removePowerup": {"powerupCode": "l"},
    "removeTag": {"tagId": "b"},
    "setBackText": {"backText": TEXT},
    "setEnablePractice": {"enablePractice": False},
    "setFontSize": {"fontSize": "H2"},
    "setIsDocument": {"isDocument": True},
    "setParent": {"parentId": "b", "positionAmongstSiblings": 0},
    "setPowerupProperty": {"powerupCode": "de", "powerupSlot": "s", "value": ["Paused"]},
    "setPracticeDirection": {"direction": "both"},
    "setTagPropertyValue": {"propertyId": "b", "value": TEXT},
    "setText": {"text": TEXT},
    "setType": {"type": 1},
} | {
    name: {}
    for name in (
        *("allRemInDocumentOrPortal", "getAliases", "getCards", "getChildrenRem", "getDescendants"),
        *("getEnablePractice", "getFontSize", "getParentRem", "getPortalDirectlyIncludedRem"),
        *("getPracticeDirection", "getPropertyType", "getTagRems", "isDocument", "isFolder"),
        *("isPowerupProperty", "isTable", "remsReferencingThis", "taggedRem"),
    )
}
USES |= {f"rem.{name}": on_note(name, **args) for name, args in ON_A_NOTE.items()}


@pytest.fixture
def modules():
    if not (shutil.which("node") and (MODULES / "@remnote/plugin-sdk").is_dir()):
        leave_out("the comparison with RemNote's SDK needs Node, and `make test-plugin`")
    return MODULES


@pytest.fixture
async def sdk_root(modules, nursery, monkeypatch):
    paths = {
        "index.html": PAGES / "sdk.html",
        "sdk.js": PAGES / "sdk.js",
        "manifest.json": MANIFEST,
        "react.js": modules / "react/umd/react.production.min.js",
        "react-dom.js": modules / "react-dom/umd/react-dom.production.min.js",
        "remnote-sdk.js": modules / "@remnote/plugin-sdk/dist/index.js",
    }
    files = {name: path.read_bytes() for name, path in paths.items()}
    with monkeypatch.context() as patch:
        patch.setattr(file_server, "read_plugin_files", lambda port: files)
        server = file_server.FileServer(0)
    return await serve_files(nursery, server)


async def load_sdk(page, front, sdk_root):
    ready = front.hold("toast")
    await page.load(sdk_root)
    await ready.wait()


async def through_sdk(page, front, method, args, path, parameters):
    sent = front.hold(method)
    await page.post(use={"path": path, "parameters": parameters, "args": args})
    await sent.wait()
    sent.release()
    return unnumbered(page.messages[-1])


def unnumbered(message):
    assert isinstance(message["messageId"], int)
    return message | {"messageId": None}


def shape_of(value):
    match value:
        case dict():
            return {key: shape_of(each) for key, each in value.items()}
        case list():
            return sorted({json.dumps(shape_of(each), sort_keys=True) for each in value})
    return type(value).__name__


async def calls_of_the_bridge():
    """One call of each shape that the tools make."""
    found = {}

    def hear(request, method, args):
        found.setdefault(json.dumps([method, shape_of(args)], sort_keys=True), (method, args))

    async with system_on("bundled") as system:
        system.plugin.calls.on_call = hear
        await play(system.call)
    return list(found.values())


def test_every_allowed_method_has_a_row():
    assert USES.keys() == ALLOWED


def test_the_sdk_accepts_the_manifest(modules):
    check = "const found = require('@remnote/plugin-sdk/dist/lib').parseManifest(require(%s));"
    check += "console.log(JSON.stringify(found.errors ?? found.success))"
    command = ["node", "--input-type=commonjs", "-e", check % json.dumps(str(MANIFEST))]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "true"


async def test_the_handshake_and_the_plugins_own_calls(page, front, bridge, root, sdk_root):
    await page.load(root)
    await bridge.welcome()
    ours = page.messages
    await load_sdk(page, front, sdk_root)
    theirs = [message for message in page.messages if message["methodName"] != "toast"]
    assert ours[:6] == [*theirs[:5], theirs[5] | {"messageId": 6}]
    assert (len(theirs), ours[5]["methodName"]) == (6, "activateCompleted")

    for message in ours[6:]:
        method, args = message["methodName"], message["args"]
        parameters = ["all"] if "register" in method else list(args)
        assert unnumbered(message) == await through_sdk(
            page, front, method, args, method, parameters
        )
    assert len(ours[6:]) == 4


async def test_each_allowed_call_and_each_shape_that_the_bridge_sends(
    page, front, bridge, root, sdk_root
):
    real = await calls_of_the_bridge()
    assert {"rem.setText", "rem.setParent", "search.search"} < {method for method, _ in real}
    calls = [(method, args) for method, (_, args) in USES.items()] + real
    # To RemNote a null is a value, and only a parent may be one. The SDK leaves the rest out.
    assert {key for _, args in calls for key in args if args[key] is None} == {"parentId"}

    await page.load(root)
    line = await bridge.welcome()
    front.canned = {method: {} for method in ALLOWED}
    ours = []
    for method, args in calls:
        await line.run({"method": method, "args": args})
        ours.append(unnumbered(page.messages[-1]))

    await load_sdk(page, front, sdk_root)
    for (method, args), message in zip(calls, ours, strict=True):
        path, sample = USES[method]
        holder = {"note": "remId", "oneCard": "id"}.get(path.partition(".")[0])
        parameters = [name for name in sample if name != holder]
        front.canned["rem.findOne"] = {"response": {"_id": args.get("remId")}}
        front.canned["card.findOne"] = {"response": {"_id": args.get("id")}}
        assert await through_sdk(page, front, method, args, path, parameters) == message
