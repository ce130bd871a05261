"""All that decides one run, as plain values. Any of its jobs and strikes can be left out."""

import json
from collections.abc import Collection
from typing import Any, Literal, Self

import cattrs
from attrs import evolve, frozen

from trio_bridge.testing.aim import Fault
from trio_bridge.testing.model import SearchKind
from trio_bridge.testing.model.versions import Version
from trio_bridge.testing.specs import parse_fault


@frozen
class Given:
    """A note that exists before the run. Its id is its mark, and its title starts with that."""

    id: str
    parent: str | None
    tags: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.id} given"


@frozen
class Fact:
    """What is true once a job is done, of the note with the id or the mark `note`.

    added           it exists, somewhere under `value` if that is given
    merged          so too, but once for all the jobs that bring it
    gone            it does not exist
    title           its title is `value`
    (no) tag        it has a tag named `value`, or has none
    parent          it is a child of `value`
    after           it comes directly after `value`
    (no) document   it is a document, or is none
    cell            one of its cells holds `value`
    shown           the call's result mentions it
    """

    kind: Literal[
        "added",
        "merged",
        "gone",
        "title",
        "tag",
        "no tag",
        "parent",
        "after",
        "document",
        "no document",
        "cell",
        "shown",
    ]
    note: str
    value: str | None = None


@frozen
class Retry:
    """The same call again, `pause` seconds after the last has failed.

    An `impatient` one comes `pause` seconds after the last began, if that has not ended yet.
    """

    pause: float
    window: int
    impatient: bool = False
    force: bool = False


@frozen(kw_only=True)
class Job:
    """What an agent wants: one call and its retries. `then` starts once this is done.

    In `then`, `at` counts from that moment, and an argument `entry` becomes this job's entry.
    """

    name: str
    at: float
    window: int
    tool: str
    arguments: dict[str, Any]
    writes: bool = False
    given: tuple[Given, ...] = ()
    facts: tuple[Fact, ...] = ()
    retries: tuple[Retry, ...] = ()
    then: "Job | None" = None

    def __str__(self) -> str:
        tool = self.tool.removeprefix("remnote_")
        call = f"window {self.window}: {tool} {json.dumps(self.arguments, ensure_ascii=False)}"
        retries = [
            f"{'meanwhile' if retry.impatient else 'retry'} after {retry.pause:g} s in window "
            f"{retry.window}{' with force' * retry.force}"
            for retry in self.retries
        ]
        return "; ".join([call, *retries, *([f"then {self.then.tool}"] if self.then else [])])


@frozen(kw_only=True)
class Strike:
    """A fault, injected at `at` and healed `lasts` seconds later."""

    name: str
    at: float
    lasts: float
    fault: Fault

    def __str__(self) -> str:
        return f"{self.fault} for {self.lasts:g} s"


@frozen(kw_only=True)
class Schedule:
    """`seed` also decides the ids, the plugin's chance and the order in which tasks run."""

    seed: int
    version: str
    search: SearchKind
    windows: int
    note_cost: float = 0.0
    journal_cost: float = 0.0
    jobs: tuple[Job, ...] = ()
    strikes: tuple[Strike, ...] = ()

    @property
    def items(self) -> list[Job | Strike]:
        items: list[Job | Strike] = [*self.jobs, *self.strikes]
        return sorted(items, key=lambda item: item.at)

    def only(self, names: Collection[str]) -> Self:
        return evolve(
            self,
            jobs=tuple(job for job in self.jobs if job.name in names),
            strikes=tuple(strike for strike in self.strikes if strike.name in names),
        )

    def to_json(self) -> Any:
        return _converter().unstructure(self)

    @classmethod
    def from_json(cls, document: object) -> Self:
        """Raises ValueError, naming what is wrong."""
        if isinstance(document, dict):  # Older traces have this switch, which decides nothing now.
            document = {key: value for key, value in document.items() if key != "shortcuts"}
        try:
            schedule = _converter().structure(document, cls)
        except cattrs.BaseValidationError as error:
            raise ValueError("; ".join(cattrs.transform_error(error, "schedule")[:3])) from None
        # Left to the run, these mistakes would be reported as the bridge's.
        Version.parse(schedule.version)
        if schedule.windows < 1:
            raise ValueError(f"windows must be 1 or more, not {schedule.windows}")
        for job in (*schedule.jobs, *(each.then for each in schedule.jobs if each.then)):
            for window in (job.window, *(retry.window for retry in job.retries)):
                if not 0 <= window < schedule.windows:
                    count = schedule.windows
                    raise ValueError(f"{job.name} uses window {window} of {count}, counting from 0")
        return schedule

    def __str__(self) -> str:
        costs = {"note": self.note_cost, "journal entry": self.journal_cost}
        head = [
            f"plugin {self.version}, {self.search} search, {self.windows} window(s)",
            *(f"{cost * 1000:g} ms a {what}" for what, cost in costs.items() if cost),
        ]
        rows = (f"{item.at:8.3f} s  {item.name:4} {item}" for item in self.items)
        return "\n".join([", ".join(head), *rows])


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(omit_if_default=True, forbid_extra_keys=True)
    converter.register_unstructure_hook(float, float)  # So that 6 and 6.0 are written alike.
    converter.register_unstructure_hook(Fault, str)
    converter.register_structure_hook(Fault, lambda spec, _: parse_fault(spec))
    return converter
