"""RemNote's side of a call: which method runs, what goes back, and what it costs."""

import time
from collections import Counter
from collections.abc import Callable

from trio_bridge.testing.model.javascript import Json, Thrown
from trio_bridge.testing.model.knowledge_base import KnowledgeBase

from .quirks import Quirks
from .reads import READS
from .state import NotSimulatedError, State
from .writes import WRITES

#: Seconds, as reported of live RemNote. Other setters were never timed, and count as reads.
READ_SECONDS = 0.0005
_SECONDS = {"rem.createSingleRemWithMarkdown": 0.025, "rem.addTag": 0.074, "rem.removeTag": 0.074}
#: For each record in a list: the time to cross into the frame, or `card.getAll`'s own.
RECORD_SECONDS = 0.00004
CARD_SECONDS = 0.0004

_PLAIN = Quirks()
_ACKNOWLEDGED = (
    *("events.addListener", "events.removeListener", "askToActivate", "activateCompleted"),
    *("toast", "waitForInitialSync"),
)
_REGISTRATIONS = tuple(
    f"settings.register{kind}Setting" for kind in ("String", "Boolean", "Number")
)


class RemNote(State):
    """RemNote over a knowledge base. `now` gives seconds on any steady clock.

    `calls` counts the calls by method, and `seconds` is what they would have taken live.
    """

    def __init__(
        self,
        notes: KnowledgeBase,
        quirks: Quirks = _PLAIN,
        *,
        now: Callable[[], float] = time.monotonic,
        seed: int = 0,
    ) -> None:
        super().__init__(notes, quirks, now, seed)
        self.calls: Counter[str] = Counter()
        self.seconds = 0.0

    def answer(self, method: str, args: Json) -> Json:
        """`{"response": ...}`, `{}` for nothing, or `{"error": ...}`.

        Raises `NotSimulatedError` for a method that it does not know.
        """
        if method in _REGISTRATIONS:
            self.settings.setdefault(args["id"], args.get("defaultValue"))
            return {}
        if method in _ACKNOWLEDGED:
            return {}
        run = READS.get(method) or WRITES.get(method)
        if run is None:
            raise NotSimulatedError(f"The simulated RemNote has no method {method!r}.")
        self.calls[method] += 1
        self.seconds += _SECONDS.get(method, READ_SECONDS)
        try:
            response = run(self, _Arguments(args))
        except Thrown as error:
            return {"error": str(error)}
        if isinstance(response, list):
            each = CARD_SECONDS if method == "card.getAll" else RECORD_SECONDS
            self.seconds += each * len(response)
        return {} if response is None else {"response": response}

    def lose_recent_notes(self, seconds: float) -> None:
        """Forget the notes made in the last `seconds`, as a crash before they were saved would."""
        for note in list(self.notes.notes.values()):
            if note.created_at >= self.now() - seconds and self.notes.find(note.id):
                self.notes.remove(note.id)


class _Arguments(Json):
    def __missing__(self, name: str) -> None:
        raise Thrown(f"Invalid Method Arguments: {name} is required")
