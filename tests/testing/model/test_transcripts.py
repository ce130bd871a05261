"""The model against recordings of the plugin's own code."""

import json

import pytest

from trio_bridge.testing.model import KnowledgeBase, PluginModel

RECORDED = ["original", "0.4.2", "0.5.0", "0.8.0", "0.14.0", "0.15.0", "0.16.0", "head"]


def canonical(value):
    """As text, where `true` and `1` differ as they do on the wire."""
    return json.dumps(value, sort_keys=True, indent=1)


@pytest.mark.parametrize("version", RECORDED)
def test_every_recorded_exchange_matches_down_to_ids_and_cursors(shared, version):
    model = PluginModel(KnowledgeBase.load(shared / "plugin/knowledge-base.json"), version)
    lines = (shared / f"plugin/transcripts/{version}.jsonl").read_bytes().splitlines()
    connect, *cases = map(json.loads, lines)
    first = connect["frames"][0]
    assert model.hello == (first["frame"] if first["from"] == "plugin" else None)

    defaults = model.settings
    assert cases
    for case in cases:
        model.settings = defaults.overridden(case.get("settings", {}))
        assert canonical(model.answer(case["request"])) == canonical(case["response"]), case["case"]
