"""Siblings that read the same are paired so that nothing is added twice."""

import itertools

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st
from trio.testing import MockClock

from tests.remnote.jobs.importing.test_merge import counts, home, merge
from tests.remnote.jobs.importing.test_reruns import outlines, written
from trio_bridge.remnote.jobs.importing.assignment import cheapest
from trio_bridge.remnote.jobs.importing.line_matching import Text


def examples(*families):
    """Each word is a child, and `q/1` a child with one of its own."""
    children = ("".join(f"  - {word}\n" for word in family.split()) for family in families)
    return "".join(f"- Example\n{lines}" for lines in children).replace("/", "\n    - ")


@pytest.mark.parametrize(
    ("there", "imported", "after"),
    [
        (("a b c", "a d"), ("a", "b c"), ("a b c", "a d")),
        (("a b", "b c", "c a"), ("b", "c", "c b"), ("a b", "b c", "c a")),
        (("q/1", "q/2"), ("q/2/3",), ("q/1", "q/2/3")),
        (("a x", "a b c"), ("x b c",), ("a x", "a x b c")),
    ],
)
async def test_overlapping_children_are_not_added_again(autojump_clock, there, imported, after):
    async with home() as system:
        await merge(system, examples(*there))
        await merge(system, examples(*imported))
        assert system.notes.outline("home") == examples(*after)


async def test_a_card_keeps_its_own_note_whatever_the_children(autojump_clock):
    async with home() as system:
        await merge(system, "Q >> A\n  x\n  y")
        assert counts(await merge(system, "Q >> B\n  x\n  y\nQ >> A")) == (3, 1)
        assert system.notes.outline("home") == "- Q >> B\n  - x\n  - y\n- Q >> A\n  - x\n  - y\n"


async def test_namesakes_nested_deeper_than_python_can_recurse(autojump_clock):
    content = "".join(f"{' ' * level}a\n" * 2 for level in range(300))
    async with home() as system:
        await merge(system, content)
        assert counts(await merge(system, content)) == (0, 600)


@settings(max_examples=40, deadline=None)
@given(outlines, outlines, st.sampled_from(["0.14.0", "0.17.0"]))
def test_a_rerun_adds_nothing_whatever_was_there(there, rows, version):
    async def run():
        async with home(version) as system:
            await merge(system, written(there))
            await merge(system, written(rows))
            assert (await merge(system, written(rows)))["added"] == 0

    trio.run(run, clock=MockClock(autojump_threshold=0))


@given(st.lists(st.dictionaries(st.integers(0, 3), st.integers(0, 9)), max_size=5))
def test_no_assignment_is_cheaper(costs):
    offers = [row | {~index: 7} for index, row in enumerate(costs)]
    free = {column: i for i, row in enumerate(costs[:1]) for column in row if not row[column]}
    start = {row: column for column, row in free.items()}

    def total(columns):
        return sum(row[column] for row, column in zip(offers, columns, strict=True))

    async def offers_to(row):
        await trio.lowlevel.checkpoint()
        return offers[row]

    found = trio.run(cheapest, range(len(offers)), offers_to, start)
    possible = [each for each in itertools.product(*offers) if len(set(each)) == len(each)]
    chosen = tuple(found[row] for row in range(len(offers)))
    assert chosen in possible
    assert total(chosen) == min(map(total, possible))


async def test_the_work_on_namesakes_grows_with_their_number(autojump_clock, monkeypatch):
    """Not with its square, as it would if each went through the lines under all the others."""
    looks, names = [], Text.names
    monkeypatch.setattr(Text, "names", lambda text: looks.append(text) or names(text))
    content = "".join(f"- Example\n  - Case\n    - Point {number}\n" for number in range(100))
    async with home() as system:
        await merge(system, content)
        looks.clear()
        assert (await merge(system, content))["alreadyThere"] == 300
    assert len(looks) <= 2 * 300
