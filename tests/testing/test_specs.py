import contextlib

import pytest
from attrs import NOTHING, fields
from hypothesis import given, settings
from hypothesis import strategies as st

from trio_bridge import testing as t
from trio_bridge.testing.aim import ACTIONS
from trio_bridge.testing.faults import FAULTS, MALFORMATIONS
from trio_bridge.testing.specs import BY_NAME

SECONDS = st.floats(0, 1e30) | st.integers(0, 10**20)
OPTIONS = {
    **dict.fromkeys(["seconds", "jitter", "gap", "delay", "heal_after"], SECONDS),
    **dict.fromkeys(["nth", "steps", "size", "rate"], st.integers(1, 1 << 30)),
    **dict.fromkeys(["after_reply", "redial", "lasting"], st.booleans()),
    **dict.fromkeys(["ticks", "after"], st.integers(0, 1000)),
    "applied": st.booleans(),
    "action": st.sampled_from(ACTIONS),
    "probability": st.floats(0, 1),
    "message": st.text() | st.text(',="\\: a\n'),
    "reason": st.text(max_size=30),
    "code": st.integers(3000, 4999),
    "kind": st.sampled_from(MALFORMATIONS),
    "version": st.sampled_from(list(t.VERSIONS)),
}


@st.composite
def faults(draw):
    kind = draw(st.sampled_from(FAULTS))
    given = [each.name for each in fields(kind) if each.default is NOTHING or draw(st.booleans())]
    return kind(**{name: draw(OPTIONS[name]) for name in given})


@settings(max_examples=300)
@given(faults())
def test_every_fault_survives_being_written_and_read(fault):
    assert t.parse_fault(str(fault)) == fault


@settings(max_examples=300)
@given(
    st.sampled_from(list(BY_NAME)),
    st.lists(st.sampled_from([*OPTIONS, *',="\\ 1.-', "ms", "nan", "1e999"]) | st.text(max_size=2)),
)
def test_any_text_gives_a_fault_or_a_value_error(name, pieces):
    with contextlib.suppress(ValueError):
        assert isinstance(t.parse_fault(f"{name}:{''.join(pieces)}"), BY_NAME[name])


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        ("reply-lost", t.ReplyLost()),
        ("ReplyLate: 6s , action = search", t.ReplyLate(6, action="search")),
        ("latency:200ms,50ms,heal_after=3", t.Latency(0.2, 0.05, heal_after=3)),
        ("error-reply:Out of memory,nth=2", t.ErrorReply("Out of memory", nth=2)),
        ('error-reply:"a, b=c"', t.ErrorReply("a, b=c")),
        ("reset:after-reply=true,probability=0.5", t.Reset(True, probability=0.5)),
    ],
)
def test_forms_that_people_write(spec, fault):
    assert t.parse_fault(spec) == fault


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ("", "Unknown fault ''. Choose from: latency,"),
        ("reply-lat:6", "Did you mean 'reply-late'?"),
        ("reply-late=6", "Put a colon after the fault's name: reply-late:seconds=SECONDS"),
        ("reply-late", "seconds is missing"),
        ("reply-late:soon", "seconds must be a number of 0 or more, not 'soon'"),
        ("reply-late:-1", "not -1"),
        ("reply-late:nan", "not nan"),
        ("reply-late:inf", "not inf"),
        ("reply-late:" + "9" * 400, "must be a number"),
        ("reply-late:1,seconds=2", "seconds is given twice"),
        ("reply-late:1,search", "'search' needs an option's name"),
        ("reply-lost:p=0.5", "Did you mean 'probability'?"),
        ("reply-lost:probability=50", "from 0 to 1"),
        ("reply-lost:nth=1.5", "whole number"),
        ("reply-lost:nth=", "nth has no value"),
        ("reply-lost:,nth=1", "stray comma"),
        ("reply-lost:action=remnote_create_note", "Did you mean 'create_note'?"),
        ('error-reply:"oops', "unclosed"),
        (r'error-reply:"\q"', "not a valid JSON string"),
        ("reset:after-reply=maybe", "true or false"),
        ("clean-close:1006", "1000-1003"),
        ("clean-close:reason=" + "x" * 124, "123 bytes"),
        ("version-change:0.99", "Unknown plugin version"),
        ("x" * 10_001, "10,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_spec_names_the_mistake(spec, complaint):
    with pytest.raises(ValueError) as caught:
        t.parse_fault(spec)
    assert complaint in str(caught.value)


def test_every_fault_is_public():
    assert {kind.__name__ for kind in FAULTS} <= set(t.__all__)
