"""All that decides one run, as plain values. Any of its jobs and strikes can be left out."""

import json
from collections.abc import Collection
from typing import Any, Literal, Self

import cattrs
from attrs import evolve, frozen

from trio_bridge.testing.aim import Fault
from trio_bridge.testing.faults import SlowCommit
from trio_bridge.testing.model import BUNDLED, SearchKind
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
    gone            it does not exist, or is in the trash
    trashed         it exists, and only in the trash
    rebuilt         exactly one note has its mark, under `value`; the job's own lines may be gone
    title           its title is `value`
    (no) tag        it has a tag named `value`, or has none
    parent          it is a child of `value`
    after           it comes directly after `value`
    follows         so too, by marks, unless some write was left in doubt
    later           it comes somewhere after `value`, by marks
    (no) document   it is a document, or is none
    (no) cell       one of its cells holds `value`, or none does
    shown           the call's result mentions it
    says            the result's member `note` is `value`, as JSON
    """

    kind: Literal[
        "added",
        "merged",
        "gone",
        "trashed",
        "rebuilt",
        "title",
        "tag",
        "no tag",
        "parent",
        "after",
        "follows",
        "later",
        "document",
        "no document",
        "cell",
        "no cell",
        "shown",
        "says",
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

    In `then`, `at` counts from that moment. An argument `entry` is the name of an earlier job of
    the chain, or None for its first, and becomes that job's entry.

    `edits` are what the user makes so in RemNote just before the job, and the job must leave so.
    """

    name: str
    at: float
    window: int
    tool: str
    arguments: dict[str, Any]
    writes: bool = False
    given: tuple[Given, ...] = ()
    facts: tuple[Fact, ...] = ()
    edits: tuple[Fact, ...] = ()
    retries: tuple[Retry, ...] = ()
    then: "Job | None" = None

    @property
    def first_name(self) -> str:
        """That of the chain's first job: `j4` for `j4-undo`."""
        return self.name.partition("-")[0]

    @property
    def chain(self) -> list["Job"]:
        """This job and those that follow it."""
        return [self, *(self.then.chain if self.then else ())]

    def __str__(self) -> str:
        tool = self.tool.removeprefix("remnote_")
        call = f"window {self.window}: {tool} {json.dumps(self.arguments, ensure_ascii=False)}"
        retries = [
            f"{'meanwhile' if retry.impatient else 'retry'} after {retry.pause:g} s in window "
            f"{retry.window}{' with force' * retry.force}"
            for retry in self.retries
        ]
        followers = [
            f"then {'the user edits, and ' * bool(job.edits)}{job.tool}" for job in self.chain[1:]
        ]
        return "; ".join([call, *retries, *followers])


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
    plugin_buffer: int | None = None  # In bytes. With a small one, requests soon have to queue.
    jobs: tuple[Job, ...] = ()
    strikes: tuple[Strike, ...] = ()

    @property
    def bundled(self) -> bool:
        return self.version in BUNDLED

    @property
    def items(self) -> list[Job | Strike]:
        items: list[Job | Strike] = [*self.jobs, *self.strikes]
        return sorted(items, key=lambda item: item.at)

    @property
    def slowest_commit(self) -> float:
        stalls = (s.fault.seconds for s in self.strikes if isinstance(s.fault, SlowCommit))
        return self.journal_cost + sum(stalls)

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
        if not schedule.bundled:
            Version.parse(schedule.version)
        if schedule.windows < 1:
            raise ValueError(f"windows must be 1 or more, not {schedule.windows}")
        if schedule.plugin_buffer is not None and schedule.plugin_buffer < 1:
            raise ValueError(f"plugin_buffer must be 1 or more, not {schedule.plugin_buffer}")
        for job in (job for first in schedule.jobs for job in first.chain):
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
            *([f"a buffer of {self.plugin_buffer} bytes"] if self.plugin_buffer else []),
        ]
        rows = (f"{item.at:8.3f} s  {item.name:4} {item}" for item in self.items)
        return "\n".join([", ".join(head), *rows])


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(omit_if_default=True, forbid_extra_keys=True)
    converter.register_unstructure_hook(float, float)  # So that 6 and 6.0 are written alike.
    converter.register_unstructure_hook(Fault, str)
    converter.register_structure_hook(Fault, lambda spec, _: parse_fault(spec))
    return converter
