import re

import pytest

from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.kagi.listing import Section, listing
from trio_bridge.kagi.page import Result


@pytest.mark.parametrize("letter", ["a", "語"])
def test_a_long_listing_is_cut_between_entries_and_every_query_keeps_its_share(letter):
    results = [Result("Title", "https://example.com/", "", f"{letter * 300} end")] * 50
    text = listing([*(Section(f"q{n}", results) for n in range(5)), Section("bad", error="Why")])
    assert MAX_RESULT_BYTES - 2000 < len(text.encode()) <= MAX_RESULT_BYTES
    numbers = [int(number) for number in re.findall(r"^(\d+): Title$", text, re.MULTILINE)]
    assert numbers == list(range(1, text.count(" end\n\n") + 1))
    left = [int(more) for more in re.findall(r'Query "q\d": (\d+) more', text)]
    assert len(numbers) + sum(left) == 250
    assert max(left) - min(left) <= 1
    assert text.endswith('Errors encountered:\nQuery "bad": Why')
