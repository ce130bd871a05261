"""What must hold besides on the bundled plugin, whose lists can be stopped and always settled.

- `healing`: Every write is done, unless it began in the other knowledge base or the classic plugin
  left it in doubt.
- `notes`: Lines stand in order, even after a repeat. No marker is left outside the trash, no note
  is destroyed, and just the trashed notes are out of practice. An entry writes to one knowledge
  base.
- `cancellation`: A list makes no further call to RemNote once its caller has gone.

Nothing can stop a call that RemNote has in hand, so these are allowed of one that timed out:

- It lands on top of an undo. If it is a move, the practice of that note and those under it stays as
  the undo set it.
- It is a move, and changes the order in which a repeat has put that note and its siblings.
- It gives its text to a marker that has been sent to the trash.
"""

import trio

from trio_bridge.testing.chaos.drafting import starting_notes
from trio_bridge.testing.chaos.history import CallRequest, History
from trio_bridge.testing.chaos.own_notes import is_marker, is_trash, is_trashed
from trio_bridge.testing.chaos.replies import Traffic
from trio_bridge.testing.events import Event
from trio_bridge.testing.frames import Frame
from trio_bridge.testing.model import Note
from trio_bridge.testing.model.remnote.writes import WRITES

# The relay's own call, before a list that writes.
_PERMISSION = "settings.getSetting"


class CallWatch:
    """Hears each call to RemNote. Cancelling is for the bridge to ask, and the relay to obey."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._cancelled: set[object] = set()
        self._filling: dict[str, Note] = {}  # The marker that a list's last call is about.
        self._moving: dict[str, tuple[float, Note]] = {}  # A list's last move, and when.

    def observe(self, event: Event) -> None:
        if event.kind == "received" and event.frame and event.frame.get("type") == "cancel":
            self._cancelled.add(event.frame["id"])

    def made(self, request: Frame, method: str, args: Frame) -> None:
        if method == _PERMISSION:
            return
        self._history.last_calls[request["id"]] = trio.current_time()
        if request["id"] in self._cancelled:
            self._history.violate("cancellation", f"{method} was called after its cancel frame")
        self._filling.pop(request["id"], None)
        notes = self._history.notes
        note = notes.find(args.get("remId"))
        if note and method == "rem.setParent":
            self._moving[request["id"]] = trio.current_time(), note
        if note and is_marker(note) and method == "rem.setText" and not is_trashed(notes, note):
            self._filling[request["id"]] = note
        elif note and method == "rem.setParent" and _sweeps(request, note):
            home = notes.find(args["parentId"])
            if home and is_trash(home) and note in self._filling.values():
                self._history.swept_too_soon.add(note)

    def applied(self, request: Frame, method: str) -> None:
        if method in WRITES:
            self._history.last_writes[request["id"]] = trio.current_time()
        if method == "rem.setParent" and request["id"] in self._moving:
            self._moved(request["id"], *self._moving.pop(request["id"]))

    def _moved(self, request_id: str, asked: float, note: Note) -> None:
        history = self._history
        if trio.current_time() > asked and all(r.id != request_id for r in history.in_flight):
            others = (request for request in history.requests if request.id != request_id)
            newer = {r.call for r in others if history.last_writes.get(r.id, -1) >= asked}
            history.late_moves.setdefault(note, set()).update(newer)


def _sweeps(request: Frame, note: Note) -> bool:
    """Only a sweep takes a note's back away in the list that moves it."""
    return {"method": "rem.setBackText", "args": {"remId": note.id}} in request["payload"]["calls"]


def check(history: History, traffic: Traffic) -> None:
    for request in history.requests:
        if _ran_on(request, history, traffic):
            message = f"{request} went on calling RemNote after its caller had gone"
            history.violate("cancellation", message, request.call)
    _check_one_knowledge_base(history)
    _check_nothing_destroyed(history)
    _check_leftovers(history)


def _ran_on(request: CallRequest, history: History, traffic: Traffic) -> bool:
    if history.last_calls.get(request.id, 0) <= request.end:
        return False
    arrival = traffic.arrivals[request.id][0]
    return (arrival.rival, arrival.connection) not in traffic.slowed


def _check_one_knowledge_base(history: History) -> None:
    first: dict[int | None, CallRequest] = {}
    for request in history.requests:
        if request.id in history.last_writes:
            earlier = first.setdefault(request.call.entry, request)
            if earlier.knowledge_base != request.knowledge_base:
                message = f"{earlier} and {request} are one entry, in two knowledge bases"
                history.violate("notes", message, request.call)


def _check_nothing_destroyed(history: History) -> None:
    """Only the user or the classic plugin's replace deletes a note. Trash is kept whole."""
    jobs = [job for first in history.schedule.jobs for job in first.chain]
    edited = {edit.note for job in jobs for edit in job.edits}
    replaced = {
        r.payload["parentRemId"] for r in history.requests if r.action == "replace_children"
    }
    for before in starting_notes(history.schedule).notes.values():
        if before.id in edited or before.parent in replaced:
            continue
        after = history.notes.find(before.id)
        if after is None or (is_trashed(history.notes, after) and after.title != before.title):
            history.violate("notes", f"{before.id} was destroyed")


def _check_leftovers(history: History) -> None:
    """Every job has been repeated by now, and every window has written since."""
    notes = history.notes
    if any(call.after_healing and not call.is_done for call in history.calls):
        return  # Such a job keeps its markers for a repeat, and is judged under `healing`.
    for note in notes.notes.values():
        trashed = is_trashed(notes, note)
        if is_marker(note) and not trashed:
            history.violate("notes", f"a marker was left under {note.parent or 'the top level'}")
        elif not (is_marker(note) or is_trash(note)) and note.practice == trashed:
            place = "in the trash, yet is practised" if trashed else "not practised any more"
            if not _moved_after_an_undo(history, note):
                history.violate("notes", f"{note.title!r} is {place}")


def _moved_after_an_undo(history: History, note: Note) -> bool:
    """Whether a late move took this note from where an undo had put it."""
    return any(
        call.job.tool == "remnote_undo" and any(request.moves(each) for request in call.requests)
        for each in (note, *history.notes.ancestors(note.id))
        for call in history.late_moves.get(each, ())
    )
