"""Jobs for the six original tools, in only those arguments that every bridge has had.

Each job works on a note of its own, and all its text carries its marks, such as `j7b`. So a request
or an answer shows whose it is, whatever a bridge wraps around it.
"""

import itertools
from typing import Literal

import trio
from attrs import evolve, frozen

from trio_bridge.testing.chaos.drafting import MARK
from trio_bridge.testing.chaos.history import History
from trio_bridge.testing.chaos.schedule import Fact, Job


@frozen
class Shape:
    """A way to call a tool, with "{}" for the job's name.

    The job's note has the id `{}a` and the title `{}b {}c`. A read must show the last mark, which
    it cannot have from its arguments.
    """

    tool: str
    arguments: dict[str, str]
    effect: Literal["reads", "adds", "overwrites", None] = None
    facts: tuple[Fact, ...] = ()

    def __str__(self) -> str:
        return f"{self.tool}({', '.join(self.arguments)})"


_SHOWN, _TITLED = (Fact("shown", "{}c"),), (Fact("title", "{}a", "{}d"),)
_ADDED, _ADDED_ANYWHERE = (Fact("added", "{}d", "{}a"),), (Fact("added", "{}d"),)
SHAPES = (
    Shape("remnote_search", {"query": "{}b"}, "reads", _SHOWN),
    Shape("remnote_read_note", {"remId": "{}a"}, "reads", _SHOWN),
    Shape("remnote_create_note", {"title": "{}d Tromsø", "parentId": "{}a"}, "adds", _ADDED),
    Shape("remnote_update_note", {"remId": "{}a", "appendContent": "{}d 心不全"}, "adds", _ADDED),
    Shape("remnote_update_note", {"remId": "{}a", "title": "{}d"}, "overwrites", _TITLED),
    Shape("remnote_append_journal", {"content": "{}d slept well"}, "adds", _ADDED_ANYWHERE),
    Shape("remnote_status", {}),
)
TOOLS = tuple(dict.fromkeys(shape.tool for shape in SHAPES))


def misfit(shape: Shape, schema: object) -> str | None:
    """Why a tool with this input schema cannot be called so. It might ignore a strange argument."""
    match schema:
        case {"properties": dict(known)} if strange := shape.arguments.keys() - known.keys():
            return f"it takes no {min(strange)}"
        case {"required": list(needed)} if missing := set(map(str, needed)) - set(shape.arguments):
            return f"it also needs {min(missing)}"
    return None


def jobs_named_in(text: str) -> set[str]:
    return {mark[:-1] for mark in MARK.findall(text)}


class Workload:
    def __init__(self, history: History) -> None:
        self._history = history
        self._numbers = itertools.count(1)

    def job(self, shape: Shape) -> Job:
        """A new job that starts now. Its note is made, and it is entered in the schedule."""
        history, name = self._history, f"j{next(self._numbers)}"

        def named(text: str) -> str:
            return text.replace("{}", name)

        job = Job(
            name=name,
            at=round(trio.current_time(), 3),
            window=0,
            tool=shape.tool,
            arguments={key: named(text) for key, text in shape.arguments.items()},
            writes=shape.effect in ("adds", "overwrites"),
            facts=tuple(
                evolve(fact, note=named(fact.note), value=fact.value and named(fact.value))
                for fact in shape.facts
            ),
        )
        history.notes.add(named("{}b {}c"), id=named("{}a"))
        history.schedule = evolve(history.schedule, jobs=(*history.schedule.jobs, job))
        return job
