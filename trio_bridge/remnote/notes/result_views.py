"""Gives notes the detail that a read or a search asked for, and owns up to every cut."""

from collections.abc import Sequence

from attrs import evolve

from trio_bridge.remnote import note_lines
from trio_bridge.remnote.models import Item, View
from trio_bridge.remnote.note_lines import NoteLine
from trio_bridge.remnote.notes.ancestors import Ancestry
from trio_bridge.remnote.session import Session
from trio_bridge.results import RESULT_BUDGET, clip, most_that_fit, size_of

# A note's text appears as both its title and its headline.
_MAX_TEXT_BYTES = RESULT_BUDGET // 3
_READ_ON = "remnote_read_outline gives every note, page by page"


class Viewer:
    """Applies one view to the notes of one result."""

    def __init__(self, session: Session, view: View) -> None:
        self._session = session
        self._view = view
        self._ancestry = Ancestry(session)

    async def with_ancestors(self, item: Item) -> Item:
        """Add the ancestors where the plugin has not. Cancelling leaves nothing behind."""
        wanted = self._view.ancestor_depth
        if not wanted or item.ancestors or not item.parent_rem_id:
            return item
        found = await self._ancestry.of(item, wanted + 1)
        cut = len(found) > wanted
        return evolve(item, ancestors=found[:wanted], ancestors_truncated=cut or None)

    def at_last_level(self, lines: Sequence[NoteLine]) -> int:
        """How many notes lie so deep that any children of theirs were left out."""
        return sum(line.level == self._view.depth - 1 for line in lines)

    def show(self, item: Item, lines: Sequence[NoteLine], whole: bool = True) -> Item:
        """The note with these lines as its content, within the view's limits and the client's.

        Unless they are `whole`, more follow that were not read.
        """
        view = self._view
        kept: Sequence[NoteLine] = note_lines.first_children(lines, view.child_limit)
        if len(kept) < len(lines):
            self._session.warn(
                f"Some notes have more than {view.child_limit} children, and the rest are not "
                f"shown. Raise childLimit; {_READ_ON}."
            )
        counts = item.content_properties
        total = len(lines)
        if counts and counts.content_truncated:
            total = max(counts.children_total, total + 1)
        if view.mode == "markdown":
            count, kept = len(kept), note_lines.first_characters(kept, view.max_length)
            if len(kept) < count or total > len(lines):
                self._session.warn(f"Content was cut at maxContentLength. Raise it; {_READ_ON}.")
        if not whole:
            total += 1
            self._session.warn(f"Only the first {len(kept)} notes under it were read; {_READ_ON}.")
        shown = self._render(item, kept, total)
        return shown if size_of(shown) <= RESULT_BUDGET else self._shrink(item, kept, total)

    def _shrink(self, item: Item, lines: Sequence[NoteLine], total: int) -> Item:
        item = self._clip(item)
        lines = [
            NoteLine(
                line.level, self._clip_text(line.headline), line.note and self._clip(line.note)
            )
            for line in lines
        ]
        # Each try renders its lines, so first rule out those that could never fit.
        most = len(note_lines.first_characters(lines, RESULT_BUDGET))
        count = most_that_fit(most, lambda n: self._render(item, lines[:n], total))
        if count < len(lines):
            self._session.warn(
                f"Note {item.rem_id} is too long for one result, so {total - count} of its "
                f"{total} descendants are not shown; {_READ_ON}."
            )
        return self._render(item, lines[:count], total)

    def _clip(self, item: Item) -> Item:
        matched = item.matched_rems
        # Measured twice over, so that they take half of a result at most.
        count = most_that_fit(len(matched), lambda n: [matched[:n]] * 2) if matched else 0
        if count < len(matched):
            self._session.warn('Some matchedRems are not shown. Use resultMode "tagged" for all.')
        return evolve(
            item,
            title=self._clip_text(item.title),
            headline=self._clip_text(item.headline),
            parent_title=item.parent_title and clip(item.parent_title, 1000),
            ancestors=tuple(evolve(a, title=clip(a.title, 200)) for a in item.ancestors),
            matched_rems=matched[:count],
        )

    def _clip_text(self, text: str) -> str:
        clipped = clip(text, _MAX_TEXT_BYTES)
        if clipped is not text:
            self._session.warn("A very long note is cut short at '…'. RemNote shows the rest.")
        return clipped

    def _render(self, item: Item, lines: Sequence[NoteLine], total: int) -> Item:
        if self._view.mode == "markdown":
            item = note_lines.with_markdown(item, lines, total)
        else:
            item = note_lines.with_structure(item, lines if self._view.mode == "structured" else ())
        return _compact(item) if self._view.detail == "compact" else item


def _compact(item: Item) -> Item:
    return evolve(
        item,
        aliases=(),
        tags=(),
        card_direction=None,
        inline_refs=(),
        content_properties=None,
        content_structured=tuple(map(_compact, item.content_structured)),
        children=tuple(map(_compact, item.children)),
        matched_rems=tuple(map(_compact, item.matched_rems)),
    )
