"""Mistakes in writing through the bundled plugin: markers, order, the trash and cancelling."""

from functools import partial

from tests.testing.chaos.planted import planting
from tests.testing.chaos.planted.planting import rewrite
from trio_bridge.link.connection import Connection
from trio_bridge.remnote.bundled import leftovers, placing, trashing
from trio_bridge.remnote.bundled.creation import Creation
from trio_bridge.testing.chaos.bundled_planning import plan_bundled
from trio_bridge.testing.relay import Relay

caught_by = partial(planting.caught_by, plan=plan_bundled)


@caught_by("notes", "exists 2 time(s)")
def a_repeat_forgets_the_notes_that_are_complete(patch):
    rewrite(patch, Creation.__init__, 'list(earlier.details["ids"])', "self.ids")


@caught_by("notes", "a marker was left")
def markers_are_never_swept(patch):
    rewrite(patch, leftovers._sweep, "await _find(writing.client, attempts)", "[]")


@caught_by("notes", "does not follow")
def new_lines_stay_where_remnote_put_them(patch):
    patch(placing, "_moves", lambda *_: [])


@caught_by("notes", "in the trash, yet is practised")
def trashed_cards_stay_in_practice(patch):
    rewrite(patch, trashing.Removal.run, "self._in_practice", "()")


@caught_by("cancellation", "after its caller had gone")
def the_plugin_is_not_told_to_stop(patch):
    rewrite(patch, Connection.exchange, "if given_up and", "if False and")


@caught_by("cancellation", "after its cancel frame")
def the_relay_does_not_stop(patch):
    patch(Relay, "cancel", lambda self, request_id: None)
