import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trio_bridge.testing.model import KnowledgeBase


def note(note_id, parent=None, text="x", **more):
    return {"id": note_id, "parent": parent, "text": text, **more}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_files_load_however_they_were_saved(tmp_path, encoding):
    document = {"notes": [note("child", "a", "旅 🥐"), note("a", text="Tromsø")]}
    text = json.dumps(document, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "notes.json").write_bytes(text.encode(encoding))
    assert KnowledgeBase.load(tmp_path / "notes.json").outline() == "- Tromsø\n  - 旅 🥐\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"notes": [,]}', "line 1 column 12"),
        ('{"notes": ["é"]}'.encode("latin-1"), "save it as UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[]", 'list of "notes"'),
        (b'{"clock": 9, "notes": []}', '"clock" must be'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, data, cause):
    (tmp_path / "notes.json").write_bytes(data)
    with pytest.raises(ValueError, match=rf"notes\.json: .*{cause}"):
        KnowledgeBase.load(tmp_path / "notes.json")


@pytest.mark.parametrize(
    ("notes", "message"),
    [
        ([note("a"), note("a")], "'a': duplicate id"),
        ([note("a", "b")], "'a': unknown parent 'b'"),
        ([note("a", tags=["b"])], "'a': unknown tag 'b'"),
        ([note("a", "a")], "'a': .*cycle"),
        ([note("tail", "b"), note("b", "c"), note("c", "b")], "'b': .*cycle"),
        ([note("a"), note(7)], "note number 2"),
        ([{"id": "a"}], "'a': \"text\" is missing"),
        ([note("a", text=7)], "'a': \"text\" must be a string"),
        ([note("a", text=[{"text": "x", "bold": "yes"}])], "'a': \"text\" must be made of"),
        ([note("a", document="yes")], "'a': \"document\" must be true or false"),
        ([note("a", type="card")], "'a': \"type\" must be one of concept"),
        ([note("a", tags="b")], "'a': \"tags\" must be a list"),
        ([note("a", daily="today")], "'a': \"daily\" must be a date"),
        ([note("a", values={"year": 1927})], "'a': \"values\" must be"),
        ([note("a", children=[])], "'a': unknown member 'children'"),
    ],
)
def test_a_bad_note_is_named_with_the_cause(notes, message):
    with pytest.raises(ValueError, match=message):
        KnowledgeBase.from_json({"notes": notes})


MEMBERS = ["parent", "text", "back", "type", "daily", "tags", "aliases", "values", "document"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["a", "b", "concept"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["ref", "text", "url"]), inner),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(MEMBERS), VALUES, max_size=2))
def test_any_note_is_refused_by_name_or_survives_saving(members):
    try:
        notes = KnowledgeBase.from_json({"notes": [note("a") | members, note("b")]})
    except ValueError as error:
        assert str(error).startswith("note 'a'")
    else:
        assert KnowledgeBase.from_json(notes.to_json()).outline() == notes.outline()


def test_saving_keeps_edits_and_never_reissues_an_id():
    notes = KnowledgeBase.sample()
    first = notes.add("Saturn", "planets", index=0, back="Has rings", tags=["tag-study"])
    notes.move("kitchen", "aurora")
    loaded = KnowledgeBase.from_json(json.loads(json.dumps(notes.to_json())))
    assert loaded.outline() == notes.outline()
    assert loaded.to_json() == notes.to_json()
    assert loaded.outline("planets").startswith("- Saturn >> Has rings\n")
    assert loaded.add("Neptune").id != first.id


def test_removing_a_note_takes_its_descendants_and_its_use_as_a_tag():
    notes = KnowledgeBase.sample()
    notes.tag("inbox", "unit")
    assert notes.tag_names("inbox") == ["unit"]
    notes.remove("parallax")
    assert notes.titled("unit") == notes.named("unit") == notes.tag_names("inbox") == []
    assert notes.notes["revise"].title == "Revise [deleted reference]"
    assert "unit" in KnowledgeBase.sample().notes


def test_a_reference_follows_its_note_but_not_round_a_circle():
    notes = KnowledgeBase.sample()
    notes.retitle("parallax", "Distance")
    assert notes.titled("Revise Distance") == [notes.notes["revise"]]
    circle = KnowledgeBase.from_json({"notes": [note("a", text=["see ", {"ref": "a"}])]})
    assert circle.notes["a"].title == "see see [circular reference]"


def test_a_refused_edit_changes_nothing():
    notes = KnowledgeBase.sample()
    with pytest.raises(ValueError, match="own descendant"):
        notes.move("astronomy", "largest")
    with pytest.raises(ValueError, match="already"):
        notes.add("x", id="inbox")
    with pytest.raises(KeyError):
        notes.add("x", "nowhere")
    with pytest.raises(KeyError):
        notes.add("x", tags=["nowhere"])
    assert notes.to_json() == KnowledgeBase.sample().to_json()


@pytest.mark.posix
def test_a_file_without_end_is_refused():
    with pytest.raises(ValueError, match="/dev/zero: it has more than 67,108,864 bytes"):
        KnowledgeBase.load("/dev/zero")
