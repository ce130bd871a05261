"""Checks what the callers were told against the notes that the simulator holds."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from attrs import evolve

from trio_bridge.calls import Failure
from trio_bridge.link.outcomes import Refused
from trio_bridge.results import to_text
from trio_bridge.testing.chaos.drafting import MARK, NEW_TAGS, SHARED_LINE
from trio_bridge.testing.chaos.history import Call, CallRequest, History
from trio_bridge.testing.chaos.own_notes import is_trashed, siblings
from trio_bridge.testing.chaos.schedule import Fact
from trio_bridge.testing.faults import CallLate, VersionChange
from trio_bridge.testing.model import KnowledgeBase, Note

TEMPORARY = "dummy"  # The title of the note that the plugin imports under.
_SHORT_NAME = 2  # RemNote's search misses a name of so few letters.

Finding = tuple[str, list[Call]]  # What is wrong, and the calls at fault.


def check_answer(history: History, call: Call) -> None:
    """At the instant that a job is done, all that it asked for is so."""
    if _member(call, "replayed") and len(_tries(history, call)) == 1:
        history.violate("notes", f"{call.name} was a new call, yet was taken for a repeat", call)
    notes = history.notes_of(call)
    if notes is not history.notes and not call.job.writes:
        return  # What it was to find is not there.
    for fact in _promised(history, call):
        if fact.kind == "shown":
            is_so = fact.note in to_text(call.result) or _says_it_is_partial(call)
        elif fact.kind == "says":
            is_so = to_text(_member(call, fact.note)) == fact.value
        else:
            is_so = holds(notes, fact)
        if not is_so and not _overtaken(history, call):
            history.violate("notes", f"{call.name} was done, yet {_denial(fact)}", call)


def _says_it_is_partial(call: Call) -> bool:
    """A read gives what it has, with a warning, when one of its requests goes unanswered."""
    return call.missed_a_read and bool(_member(call, "warnings"))


def _member(call: Call, name: str) -> Any:
    return call.result.get(name) if isinstance(call.result, dict) else None


def _tries(history: History, call: Call) -> list[Call]:
    return [other for other in history.calls if other.job is call.job]


def _chain(history: History, call: Call) -> list[Call]:
    """Every call so far of its job, and of the jobs before and after that."""
    return [other for other in history.calls if other.job.first_name == call.job.first_name]


def _promised(history: History, call: Call) -> list[Fact]:
    """A job over many notes is done even if some failed, so long as its answer names them.

    That is no excuse where the plugin did all that it was asked, for this job and those before it.
    """
    promised, chain = [*call.job.facts, *call.job.edits], _chain(history, call)
    requests = [request for other in chain for request in other.requests]
    elsewhere = any(request.knowledge_base == history.other_notes.id for request in requests)
    if elsewhere or history.fired(VersionChange) or any(map(_went_wrong, requests)):
        excepted = _excepted(history, chain, promised)
        # What an undo could not take back, a second one may.
        promised = [
            fact
            for fact in promised
            if excepted.isdisjoint((fact.note, fact.value))
            and not (excepted and fact.kind == "says")
        ]
    doubts = [request for request in history.requests if request.left_in_doubt]
    if all(request.is_list for request in doubts):
        if history.fired(CallLate):  # A line that gets its text late may have new neighbours.
            promised = [evolve(f, kind="later") if f.kind == "follows" else f for f in promised]
    else:
        # The lines of such a request, or of its repeat, may land among any others.
        promised = [fact for fact in promised if fact.kind != "follows"]
    promised = [fact for fact in promised if not _reordered_late(history, call, fact)]
    if _member(call, "unverified") and call.job.tool == "remnote_create_note":
        # It was settled by a look, on a plugin that shows no tags, and says so.
        return [fact for fact in promised if fact.kind != "tag"]
    return promised


def _reordered_late(history: History, call: Call, fact: Fact) -> bool:
    """Whether it is of the order of two notes, and a move reached one after a repeat's write."""
    return fact.kind in ("later", "after") and any(
        newer.job is call.job
        for mark in filter(None, (fact.note, fact.value))
        for note in _marked(history.notes, mark)
        for newer in history.late_moves.get(note, ())
    )


def _excepted(history: History, chain: list[Call], promised: list[Fact]) -> set[str]:
    """The notes that these calls' results name as not done."""
    groups = [g for c in chain for key in ("failures", "left") for g in _member(c, key) or ()]
    names = [name for group in groups for name in group.get("remIds", ())]
    rows = (row for call in chain for row in _member(call, "exceptions") or ())
    names += [_named_in(row) for row in rows]
    excepted = {name.split()[0] for name in names}
    # A result names a new note by its id, or by that of a note above it, and a fact by its mark.
    for mark in (fact.note for fact in promised if fact.kind == "trashed"):
        for note in _marked(history.notes, mark):
            if any(each.id in excepted for each in (note, *history.notes.ancestors(note.id))):
                excepted.add(mark)
    return excepted


def _named_in(exception: dict[str, Any]) -> str:
    if exception.get("kind") == "failed" and "text" in exception:  # A sync quotes the line.
        return str(exception["text"])
    return str(exception.get("title") or exception.get("remId"))


def _went_wrong(request: CallRequest) -> bool:
    if isinstance(request.outcome, Refused):  # A title is first tried as an id, and a note may go.
        return request.writes or "not found" not in request.outcome.error.lower()
    return request.left_in_doubt or request.stop == "error"


def _overtaken(history: History, call: Call) -> bool:
    """Whether the plugin was still at a write of an earlier job of the chain when this one began.

    Nothing can stop such a write, so it may land on top. The docs state this limit.
    """
    began = _tries(history, call)[0].began
    earlier = [c for c in _chain(history, call) if c.job is not call.job and c.began <= began]
    ids = {request.id for c in earlier for request in c.requests if request.left_in_doubt}
    # A list can be stopped, all but the one call that RemNote has in hand.
    if history.fired(CallLate) and any(history.last_writes.get(id, -1) >= began for id in ids):
        return True
    ids -= {request.id for call in earlier for request in call.requests if request.is_list}
    return bool(ids) and any(
        event.kind == "finished" and event.time >= began and (event.frame or {})["id"] in ids
        for event in history.events
    )


def check_notes(history: History) -> None:
    """Once every request has run its course."""
    jobs: dict[str, list[Call]] = {}
    for call in history.calls:
        if call.job.writes:
            jobs.setdefault(call.job.name, []).append(call)
    for message, at_fault in (
        *_miscounted(history, list(jobs.values())),
        *_doubled_tags(history),
        *_doubled_beside_leftovers(history),
        *_shared_ids(history, list(jobs.values())),
        *(finding for calls in jobs.values() for finding in _untrue(history, calls)),
    ):
        history.violate("notes", message, *at_fault)


def _most_copies(calls: list[Call]) -> int:
    """One, and one more for each use of `force` and each retry of a call that fell in the gap."""
    if all(call.outcome == Failure.NOT_SENT for call in calls):
        return 0
    joined = [call for call in calls if call.entry is not None]
    gaps = {call.entry for call in joined if call.fell_in_the_gap}
    doubled = sum(one.entry in gaps and other.entry != one.entry for one, other in pairwise(joined))
    return 1 + doubled + sum("force" in call.arguments for call in calls)


def _miscounted(history: History, jobs: list[list[Call]]) -> Iterator[Finding]:
    notes = [*history.notes.notes.values(), *history.other_notes.notes.values()]
    notes = [note for note in notes if note not in history.late_in_trash]
    copies = Counter(mark for note in notes for mark in MARK.findall(note.name))
    adders: dict[tuple[str, str], list[list[Call]]] = {}
    for calls in jobs:
        for fact in calls[0].job.facts:
            if fact.kind in ("added", "merged"):
                adders.setdefault((fact.kind, fact.note), []).append(calls)
    for (kind, mark), its_jobs in adders.items():
        least = sum(any(call.is_done for call in calls) for calls in its_jobs)
        most = sum(map(_most_copies, its_jobs))
        if any(f.kind == "rebuilt" for job in its_jobs[0][0].job.chain for f in job.facts):
            least = 0
        if kind == "merged":
            forced = sum("force" in call.arguments for calls in its_jobs for call in calls)
            least, most = min(least, 1), 1 + forced
        if not least <= copies[mark] <= most:
            tries = [call for calls in its_jobs for call in calls]
            story = ", ".join(f"{call.name} {call.outcome}" for call in tries)
            too_few = copies[mark] < least
            at_fault = (
                [call for call in tries if call.is_done] if too_few else _last_to_write(tries)
            )
            yield f"{mark} exists {copies[mark]} time(s) after {story}", at_fault


def _last_to_write(calls: list[Call]) -> list[Call]:
    """Of calls that left too many copies, the one that sent the latest write."""
    writes = [request for call in calls for request in call.requests if request.writes]
    return [max(writes, key=lambda request: request.began).call] if writes else calls[-1:]


def _doubled_beside_leftovers(history: History) -> Iterator[Finding]:
    """Even `force` must not send lines again that a read shows in the plugin's temporary note."""
    for leftover in history.notes.named(TEMPORARY):
        held = set(MARK.findall(history.notes.outline(leftover.id))) - {SHARED_LINE}
        sendings = [
            request
            for request in history.requests
            if request.writes and request.call.job.tool != "remnote_replace_children"
            if {"parentId", "parentRemId", "remId"} & request.payload.keys()
            if held & set(MARK.findall(str(request.payload)))
        ]
        for first, second in pairwise(sendings):
            one_job = first.call.job is second.call.job
            if one_job and first.began <= leftover.created_at < second.call.began:
                yield f"{second} sent lines that {leftover.id} held already", [second.call]


def _doubled_tags(history: History) -> Iterator[Finding]:
    for name in NEW_TAGS:
        users = [call for call in history.calls if any(f.value == name for f in call.job.facts)]
        # An undo trashes the tag that its entry made, and the next call then makes another.
        tags = [tag for tag in history.notes.named(name) if not is_trashed(history.notes, tag)]
        made = sum(not _came_back_to_a_namesake(history, tag, tags) for tag in tags)
        forced = sum("force" in call.arguments for call in users)
        if made > 1 + forced + _missed_by_search(history, name):
            yield f"the tag {name!r} was made {made} times", _last_to_write(users)


def _came_back_to_a_namesake(history: History, tag: Note, namesakes: list[Note]) -> bool:
    """Whether another was made between the undo that trashed it and the one that restored it."""
    moves = [r for r in history.requests if r.call.job.tool == "remnote_undo" and r.moves(tag)]
    return bool(moves) and any(
        moves[0].began <= other.created_at <= moves[-1].end
        for other in namesakes
        if other is not tag and moves[0].call.job is not moves[-1].call.job
    )


def _missed_by_search(history: History, name: str) -> bool:
    """Whether the classic plugin was asked for a short tag that it had made for a line's text."""
    writes = [request for request in history.requests if request.writes and not request.is_list]
    return len(name) <= _SHORT_NAME and any(
        f"#[[{name}]]" in str(first.payload) and first.began <= second.began
        for second in writes
        if (second.action, second.payload.get("title")) == ("create_note", name)
        for first in writes
    )


def _shared_ids(history: History, jobs: list[list[Call]]) -> Iterator[Finding]:
    """The ids that a job was given are of its own notes, and no other job was given them."""
    owners: dict[Note, Call] = {}
    for call in (call for calls in jobs for call in calls if call.is_done):
        marks = {fact.note for fact in call.job.facts if fact.kind == "added"}
        for note in filter(None, map(history.notes_of(call).find, call.result.get("remIds", ()))):
            found = MARK.findall(note.name)
            if found and note.id not in found:
                if not marks.issuperset(found):
                    yield f"{call.name} was given the id of {note.title!r}", [call]
                if (owner := owners.setdefault(note, call)).job is not call.job:
                    both = f"{owner.job.name} and {call.job.name}"
                    yield f"{both} were both told that they added {note.id}", [owner, call]


def _untrue(history: History, calls: list[Call]) -> Iterator[Finding]:
    done = next((call for call in calls if call.is_done), None)
    if done and _chain(history, done)[-1].job is done.job and not _overtaken(history, done):
        for fact in _promised(history, done):
            # Later calls may put their lines in between.
            if fact.kind not in ("says", "follows") and not holds(history.notes_of(done), fact):
                yield f"{done.name} was done, yet in the end {_denial(fact)}", [done]


def holds(notes: KnowledgeBase, fact: Fact) -> bool:
    if fact.kind == "gone":
        note = notes.find(fact.note)
        return note is None or is_trashed(notes, note)
    if fact.kind == "trashed":
        return {is_trashed(notes, note) for note in _marked(notes, fact.note)} == {True}
    if fact.kind == "rebuilt":
        marked = (note for note in notes.notes.values() if fact.note in note.name)
        return [note.parent for note in marked if not is_trashed(notes, note)] == [fact.value]
    marked = (note for note in _marked(notes, fact.note) if not is_trashed(notes, note))
    return any(_is_so(notes, note, fact) for note in marked)


def _marked(notes: KnowledgeBase, mark: str) -> Iterator[Note]:
    if given := notes.find(mark):
        return iter([given])
    return (note for note in reversed(list(notes.notes.values())) if mark in note.name)


def _is_so(notes: KnowledgeBase, note: Note, fact: Fact) -> bool:
    value = fact.value
    match fact.kind:
        case "added" | "merged":
            above = list(notes.ancestors(note.id))
            if any(ancestor.title == TEMPORARY for ancestor in above):
                return False
            return value is None or any(value == n.id or value in n.name for n in above)
        case "title":
            return note.title == value
        case "tag" | "no tag":
            return (value in notes.tag_names(note.id)) == (fact.kind == "tag")
        case "parent":
            return note.parent == value
        case "follows" | "later":
            family = siblings(notes, note)
            before = [sibling.name for sibling in family[: family.index(note)]]
            # Before 0.9 a journal entry is one note, whatever its lines.
            return str(value) in " ".join(
                [*(before if fact.kind == "later" else before[-1:]), note.name]
            )
        case "after":
            ids = [None, *(sibling.id for sibling in siblings(notes, note))]
            return ids[ids.index(note.id) - 1] == value
        case "document" | "no document":
            return note.document == (fact.kind == "document")
    return ((value,) in note.values.values()) == (fact.kind == "cell")


def _denial(fact: Fact) -> str:
    denials = {
        "added": f"is not under {fact.value}" if fact.value else "does not exist",
        "merged": f"is not under {fact.value}",
        "trashed": "is not in the trash",
        "gone": "still exists",
        "title": f"is not titled {fact.value!r}",
        "tag": f"lacks the tag {fact.value!r}",
        "no tag": f"has the tag {fact.value!r}",
        "parent": f"is not a child of {fact.value}",
        "after": f"does not follow {fact.value}",
        "follows": f"does not follow {fact.value}",
        "later": f"is not after {fact.value}",
        "document": "is no document",
        "no document": "is a document",
        "cell": f"has no cell {fact.value!r}",
        "no cell": f"has the cell {fact.value!r}",
        "rebuilt": f"is not under {fact.value} exactly once",
        "shown": "is not in the result",
        "says": f"is not {fact.value} in the result",
    }
    return f"{fact.note} {denials[fact.kind]}"
