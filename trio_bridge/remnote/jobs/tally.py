"""What a job over many notes shares: its progress, its time, and its list of exceptions."""

from attrs import frozen

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.jobs.pace import time_is_up
from trio_bridge.remnote.session import Session, plugin_said
from trio_bridge.results import clip, size_of

GO_ON = "Time ran out. Repeat this exact call to go on: it does only what is missing."

_REPORTS = 50
_MAX_NAME_BYTES = 200
_MAX_REASON_BYTES = 1000


class OutOfTimeError(CallError):
    def __init__(self) -> None:
        super().__init__(Failure.NOT_SENT, GO_ON)


def check_time(session: Session) -> None:
    if time_is_up(session):
        raise OutOfTimeError


def concerns_one_note(error: CallError) -> bool:
    """Whether the job may go on with other notes.

    After a timeout it may not: the request may yet run, and later ones would pile up behind it.
    """
    everywhere = plugin_said(error, "operations are disabled", "Unknown action")
    return error.failure is Failure.REFUSED and not everywhere


class Meter:
    """Counts a job's work, and reports now and then."""

    def __init__(self, session: Session, total: int) -> None:
        self._session = session
        self.total = total
        self.done = 0

    async def advance(self, message: str, count: int = 1) -> None:
        """Cancelling loses at most a report."""
        stride = max(1, self.total // _REPORTS)
        before, self.done = self.done, self.done + count
        if self.done // stride > before // stride or before < self.done == self.total:
            await self._session.progress(self.done, self.total, message)


@frozen(kw_only=True)
class Group:
    reason: str
    rem_ids: tuple[str, ...] = ()
    more: int | None = None  # How many notes there was no room to name.


class Exceptions:
    """Notes that need a word, grouped by reason."""

    def __init__(self) -> None:
        self._notes: dict[str, dict[str, None]] = {}

    def add(self, reason: str, *notes: str) -> None:
        self._notes.setdefault(reason, {}).update(dict.fromkeys(notes))

    def notes(self) -> set[str]:
        return {note for notes in self._notes.values() for note in notes}

    def groups(self, room: int) -> tuple[Group, ...]:
        """As much as fits in about `room` bytes, with a count of the rest."""
        groups = []
        unlisted = 0
        for reason, notes in self._notes.items():
            if room <= 0:
                unlisted += len(notes)
                continue
            shown = clip(reason, _MAX_REASON_BYTES)
            room -= size_of(Group(reason=shown, rem_ids=("",), more=len(notes)))
            named = []
            for note in notes:
                if room > 0:
                    named.append(clip(note, _MAX_NAME_BYTES))
                    room -= size_of([named[-1]])
            more = len(notes) - len(named)
            groups.append(Group(reason=shown, rem_ids=tuple(named), more=more or None))
        if unlisted:
            groups.append(Group(reason="There is no room for the other reasons.", more=unlisted))
        return tuple(groups)
