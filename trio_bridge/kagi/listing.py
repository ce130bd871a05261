"""Search results as text, in kagi-ken-mcp's format and within the client's limit."""

from collections.abc import Sequence
from itertools import count, zip_longest

from attrs import frozen

from trio_bridge.calls import MAX_RESULT_BYTES
from trio_bridge.kagi.page import Result
from trio_bridge.results import size_of


@frozen
class Section:
    """How one query ended."""

    query: str
    results: Sequence[Result] = ()
    error: str | None = None


def listing(sections: Sequence[Section]) -> str:
    whole = _render(sections, [len(section.results) for section in sections])
    return whole if size_of(whole) <= MAX_RESULT_BYTES else _render(sections, _share_room(sections))


def _share_room(sections: Sequence[Section]) -> list[int]:
    """How many results each query shows. They take turns, so that each keeps its best."""
    shown = [0] * len(sections)
    room = MAX_RESULT_BYTES - size_of(_render(sections, shown))
    highest_number = sum(len(section.results) for section in sections)
    for rank, results in enumerate(zip_longest(*(section.results for section in sections))):
        for index, result in enumerate(results):
            if result is not None and shown[index] == rank:
                cost = size_of(_entry(highest_number, result) + "\n\n")
                if cost <= room:
                    room -= cost
                    shown[index] += 1
    return shown


def _render(sections: Sequence[Section], shown: Sequence[int]) -> str:
    numbers = count(1)
    parts, errors, left_out = [], [], []
    for section, kept in zip(sections, shown, strict=True):
        entries = "\n\n".join(_entry(next(numbers), result) for result in section.results[:kept])
        parts.append(f'-----\nResults for search query "{section.query}":\n-----\n{entries}')
        if section.error:
            errors.append(f'Query "{section.query}": {section.error}')
        if more := len(section.results) - kept:
            left_out.append(f'Query "{section.query}": {more} more')
    if left_out:
        heading = "Results left out to fit the size limit (search for a query alone to see more):"
        parts.append("\n".join([heading, *left_out]))
    if errors:
        parts.append("\n".join(["Errors encountered:", *errors]))
    return "\n\n".join(parts)


def _entry(number: int, result: Result) -> str:
    return (
        f"{number}: {result.title}\n{result.url}\n"
        f"Published Date: {result.published or 'Not Available'}\n"
        f"{result.snippet or 'No snippet available'}"
    )
