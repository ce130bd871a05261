"""The notes that a job could not do as asked, or that need some other word, and why."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from trio_bridge.calls import CallError, Failure
from trio_bridge.remnote.errors import BlanketRefusalError
from trio_bridge.results import clip, size_of

_MAX_NAME_BYTES = 200
_MAX_REASON_BYTES = 1000


def concerns_one_note(error: CallError) -> bool:
    """Whether the job may go on with other notes.

    After a timeout it may not: the request may yet run, and later ones would pile up behind it.
    """
    return error.failure is Failure.REFUSED and not isinstance(error, BlanketRefusalError)


@frozen(kw_only=True)
class Group:
    reason: str
    rem_ids: tuple[str, ...] = ()
    more: int | None = None  # How many notes there was no room to name.


class NotesByReason:
    """Notes that need a word, grouped by reason."""

    def __init__(self) -> None:
        self._notes: dict[str, dict[str, None]] = {}

    def add(self, reason: str, *notes: str) -> None:
        self._notes.setdefault(reason, {}).update(dict.fromkeys(notes))

    def to_json(self) -> dict[str, list[str]]:
        return {reason: [*notes] for reason, notes in self._notes.items()}

    def update(self, more: Mapping[str, Sequence[str]]) -> None:
        for reason, notes in more.items():
            self.add(reason, *notes)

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
