"""The bounds on late outcomes."""

from tests.link.rig import drain
from trio_bridge.link.late import MAX_LATE_OUTCOMES, MAX_LATE_TEXT, LateOutcomes
from trio_bridge.link.outcomes import Done, LateOutcome, Refused


def test_the_oldest_give_way_and_the_first_word_stands():
    store = LateOutcomes()
    ids = [str(n) for n in range(MAX_LATE_OUTCOMES + 5)]
    assert all(store.add(LateOutcome(request_id, Done(1))) for request_id in ids)
    assert not store.add(LateOutcome(ids[-1], Refused("again")))
    assert [late.request_id for late in drain(store.channel)] == ids[5:]
    assert (store.get(ids[4]), store.get(ids[-1]).outcome) == (None, Done(1))


def test_large_replies_are_not_hoarded():
    store = LateOutcomes()
    store.channel.close()
    frame = "x" * (MAX_LATE_TEXT // 2)
    for request_id in "abc":
        store.add(LateOutcome(request_id, Done(1, frame=frame)))
    assert [bool(store.get(request_id)) for request_id in "abc"] == [False, True, True]
