import pytest

from trio_bridge.testing.model import KnowledgeBase, PluginModel


def answer(model, action, **payload):
    return model.answer({"action": action, "payload": payload})


@pytest.mark.parametrize(("version", "kept"), [("0.17", []), ("0.18", ["a b", "A b"])])
def test_a_new_notes_aliases_are_tidied_or_ignored(version, kept):
    model = PluginModel(notes := KnowledgeBase(), version)
    answer(model, "create_note", title="T", aliases=[" a \n b", "a b", "A b", "T"])
    assert notes.titled("T")[0].aliases == kept


def test_an_update_needs_no_title_and_twice_equals_once():
    model = PluginModel(notes := KnowledgeBase(), "0.18")
    note = notes.add("Old")
    note.aliases += ["gone", "stays"]
    for title in ({"title": "New"}, {}):
        changes = {"addAliases": ["Old"], "removeAliases": ["gone"], **title}
        result = answer(model, "update_note", remId=note.id, **changes)["result"]
        assert (result["titles"], note.aliases) == (["New"], ["stays", "Old"])


@pytest.mark.parametrize(
    ("version", "action", "payload", "words"),
    [
        ("0.18", "create_note", {"content": "x", "aliases": ["a"]}, "requires title"),
        ("0.18", "update_note", {"addAliases": [" "]}, "empty aliases"),
        ("0.18", "update_note", {"addAliases": ["a "], "removeAliases": ["a"]}, "both"),
        ("0.17", "update_note", {"addAliases": ["a"]}, "title must be a string"),
    ],
)
def test_what_it_refuses(version, action, payload, words):
    model = PluginModel(KnowledgeBase.sample(), version)
    assert words in answer(model, action, remId="inbox", **payload)["error"]
