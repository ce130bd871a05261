"""Counts a simulated plugin's calls to RemNote, and prices them as live RemNote is reported to."""

CALL_SECONDS = 0.0005
CREATION_SECONDS = 0.025
TAG_SECONDS = 0.074


class RemNoteMeter:
    """The classic plugin's model counts a read's calls. Of a write it counts only one a step."""

    def __init__(self, plugin):
        self._plugin = plugin
        self._classic_calls = 0
        self._last = self._state()
        steps = plugin.model.steps
        plugin.model.steps = lambda request: self._counted(steps(request))

    def _counted(self, steps):
        while True:
            try:
                calls = next(steps)
            except StopIteration as end:
                return end.value
            self._classic_calls += 1 if calls is None else calls
            yield calls

    def _state(self):
        notes = self._plugin.notes.notes
        tags = {(note.id, tag) for note in notes.values() for tag in note.tags}
        return self._classic_calls + self._plugin.remnote.calls.total(), set(notes), tags

    def lap(self):
        """The calls and the seconds since the last lap."""
        (calls, notes, tags), now = self._last, self._state()
        self._last = now
        calls, created, tagged = now[0] - calls, len(now[1] - notes), len(now[2] ^ tags)
        others = calls - created - tagged
        return calls, others * CALL_SECONDS + created * CREATION_SECONDS + tagged * TAG_SECONDS
