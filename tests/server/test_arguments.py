import json

import jsonschema
import pytest
from attrs import frozen
from hypothesis import given
from hypothesis import strategies as st

from tests.server.toys import ECHO, Change, Everything, toy
from trio_bridge.calls import CallError, Failure
from trio_bridge.results import plain
from trio_bridge.server.arguments import MAX_TEXT_BYTES, parse_arguments
from trio_bridge.server.schema import describe, object_schema


def parse(**arguments):
    return parse_arguments(ECHO, {"title": "t", **arguments})


def test_the_schema_is_plain_and_complete():
    schema = object_schema(Everything)
    jsonschema.Draft202012Validator.check_schema(schema)
    properties = schema["properties"]
    assert schema["required"] == ["title"]
    assert " ".join(properties) == "title limit share dryRun mode tags changes as_is"
    assert properties["limit"] == {
        "type": "integer",
        "description": "How many.",
        "minimum": 1,
        "maximum": 150,
        "default": 50,
    }
    assert properties["as_is"] == {"type": "string", "description": "Odd."}
    assert properties["mode"]["enum"] == ["markdown", "structured"]
    assert properties["changes"]["items"]["properties"]["remIds"]["maxItems"] == 3


def test_a_union_cannot_be_declared():
    @frozen
    class Either:
        value: int | str

    with pytest.raises(TypeError, match="no plain schema"):
        object_schema(Either)


@pytest.mark.parametrize(
    ("declared", "hints"),
    [
        ({}, {"readOnlyHint", "idempotentHint"}),
        ({"open_world": True}, {"readOnlyHint", "idempotentHint", "openWorldHint"}),
        ({"effect": "adds"}, set()),
        ({"effect": "overwrites", "idempotent": True}, {"destructiveHint", "idempotentHint"}),
    ],
)
def test_annotations_follow_the_effect(declared, hints):
    annotations = describe(toy("t", None, **declared))["annotations"]
    assert len(annotations) == 4
    assert {name for name, value in annotations.items() if value} == hints


def test_json_inside_strings_is_unwrapped_at_any_depth():
    changes = json.dumps([json.dumps({"remIds": '["a"]', "moveTo": None})])
    assert parse(limit="7", share="0.5", dryRun="false", tags='["1"]', changes=changes) == (
        Everything(
            title="t", limit=7, share=0.5, dry_run=False, tags=("1",), changes=(Change(("a",)),)
        )
    )


def test_null_and_empty_requests_ask_for_nothing():
    assert parse(limit=None, tags="null", other=None, aliases=[]) == Everything(title="t")


def test_a_whole_float_is_an_integer():
    assert repr(parse(limit=3.0).limit) == "3"


@pytest.mark.parametrize("text", ["null", "123", "true", '["a"]', '"quoted"', " {} "])
def test_text_stays_text(text):
    assert parse(as_is=text, tags=[text]) == Everything(title="t", kept=text, tags=(text,))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"title": None}, "`title` is required: give a string (at least 1 character)."),
        ({"title": 5}, "`title` must be a string (at least 1 character), not 5."),
        ({"title": ""}, "`title` must be a string (at least 1 character)"),
        ({"titel": "x"}, "no argument `titel`. Did you mean `title`? The arguments are: title, "),
        ({"dry_run": False}, "Did you mean `dryRun`?"),
        ({"limit": 151}, "`limit` must be a whole number (1 to 150), not 151."),
        ({"limit": 1.9}, "not 1.9"),
        ({"limit": True}, "not true"),
        ({"limit": "9" * 5000}, "not a string of 5000 characters"),
        ({"share": "NaN"}, "`share` must be a number (at most 1), not NaN."),
        ({"dryRun": "no"}, '`dryRun` must be true or false, not "no".'),
        ({"dryRun": 0}, "`dryRun` must be true or false"),
        ({"mode": "Markdwn"}, '"markdown", "structured", not "Markdwn". Did you mean `markdown`?'),
        ({"tags": "abc"}, '`tags` must be a JSON list, each item a string, not "abc".'),
        ({"tags": "[" * 100_000}, "`tags` must be a JSON list"),
        ({"tags": {}}, "not an object"),
        ({"tags": ["a", None]}, "`tags[1]` must be a string, not null."),
        ({"changes": [1]}, "`changes[0]` must be an object with the members remIds, moveTo"),
        ({"changes": [{"remIds": []}]}, "(1 to 3 items), each item a string, not a list of 0."),
        ({"changes": [{"remId": "a"}]}, "`changes[0].remId`. Did you mean `remIds`?"),
        ({"tags": '["ab\\ud83d"]'}, "`tags[0]` is not valid Unicode: character 3"),
        ({"aliases": ["x"]}, "`aliases` is not supported. Add them in RemNote."),
        ({"as_is": "t"}, "Give two different texts."),
    ],
)
def test_a_wrong_argument_is_named_with_its_right_form(arguments, words):
    with pytest.raises(CallError) as caught:
        parse(**arguments)
    assert caught.value.failure is Failure.REFUSED
    assert words in caught.value.message


def test_the_limit_on_text_counts_the_bytes_of_the_whole_call():
    half = "é" * (MAX_TEXT_BYTES // 4)
    assert parse(title=half, tags=[half]).tags == (half,)
    with pytest.raises(CallError, match=r"`tags\[1\]` takes this call past the limit of 1 MB"):
        parse(title=half, tags=[half, "x"])


NAMES = st.sampled_from([*object_schema(Everything)["properties"], "remIds", "aliases"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 200) | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner) | inner.map(json.dumps),
    max_leaves=5,
)


@given(st.dictionaries(NAMES, VALUES, max_size=2))
def test_anything_is_either_refused_or_fits_the_schema(arguments):
    try:
        parsed = parse(**arguments)
    except CallError as error:
        assert any(name in error.message for name in arguments)
    else:
        jsonschema.validate(plain(parsed), object_schema(Everything))
        assert parse_arguments(ECHO, plain(parsed)) == parsed
