"""Lists the cards that are due, failing or new. It never records a review."""

import datetime
from collections.abc import Callable, Sequence
from typing import Literal

import trio
from attrs import Factory, define, evolve, frozen

from trio_bridge.remnote import time_budget
from trio_bridge.remnote.abilities import Feature, require_bundled
from trio_bridge.remnote.jobs import scan
from trio_bridge.remnote.jobs.find import headline
from trio_bridge.remnote.jobs.find_filter import is_card
from trio_bridge.remnote.jobs.kept_work import KeptWork
from trio_bridge.remnote.jobs.scan import Scan, Sighting
from trio_bridge.remnote.models import Card, Extra, Grade
from trio_bridge.remnote.notes import names
from trio_bridge.remnote.session import Session
from trio_bridge.results import clip, most_that_fit

Show = Literal["due", "failing", "new", "all"]

# A card lapses often with so many Agains among so many last grades. Older trouble is forgiven.
_OFTEN, _RECENT = 3, 10
_GRADES_SHOWN = 5


@frozen
class Totals:
    """Only `all` is known where the plugin shows no reviews."""

    all: int
    due: int | None = None
    failing: int | None = None
    new: int | None = None


@frozen
class Listed:
    rem_id: str
    headline: str
    path: str | None = None
    asks: str | None = None
    lapses: int | None = None
    last_grades: tuple[Grade, ...] = ()  # Oldest first.
    due: str | None = None


@frozen
class Cards:
    """`exhaustive` says that the totals count every card."""

    totals: Totals
    exhaustive: bool
    cards: tuple[Listed, ...]


@define
class _Progress:
    scan: Scan = Factory(lambda: Scan(Extra.CARDS))
    notes: list[Sighting] = Factory(list)


PausedCards = KeptWork[_Progress]


async def cards(
    session: Session, paused: PausedCards, within: str | None, show: Show, limit: int
) -> Cards:
    """Cancelling leaves nothing behind. If time runs out, a repeat goes on from `paused`."""
    if show != "all" or not (within or session.reads_within):
        instead = 'give within and show "all" for the cards alone'
        require_bundled(session.abilities, Feature.REVIEWS, "read reviews or due dates", instead)
    reviewed = session.abilities.offers(Feature.REVIEWS)
    root = await names.note(session, within) if within else None
    key = root and root.rem_id
    progress = paused.take(session, key) or _Progress()

    def visit(seen: Sighting) -> None:
        if seen.note.cards if reviewed else is_card(seen.note):
            progress.notes.append(seen)

    if root and not progress.scan.looked:  # The note that was named may itself be a card.
        progress.notes.clear()
        (own,) = await session.notebook.with_extras([root], Extra.CARDS)
        visit(Sighting(own, root))
    with trio.move_on_at(time_budget.stopping_time(session)) as time_limit:
        await progress.scan.run(session, root, visit)
    gaps = [progress.scan.unseen] if progress.scan.unseen else []
    if time_limit.cancelled_caught:
        paused.keep(session, key, progress)
        gaps.append(scan.out_of_time(progress.scan.looked))
    if not reviewed:
        gaps.append(
            "The classic plugin shows no reviews and not every kind of card, so these are only "
            "the notes that it shows as cards. `trio-bridge plugin on` sets up the bundled one."
        )
    for gap in gaps:
        session.warn(gap)
    totals, chosen = _choose(progress.notes, show, session.now()) if reviewed else _bare(progress)
    listed = await _listed(session, chosen[:limit])
    if limit and len(listed) < len(chosen):
        advice = "raise limit" if len(listed) == limit else "give a smaller branch as within"
        session.warn(f"These are the first {len(listed):,} of {len(chosen):,}. For more, {advice}.")
    return Cards(totals, not gaps, listed)


_Chosen = Sequence[tuple[Sighting, Card | None]]


def _bare(progress: _Progress) -> tuple[Totals, _Chosen]:
    return Totals(len(progress.notes)), [(seen, None) for seen in progress.notes]


def _choose(notes: Sequence[Sighting], show: Show, now: float) -> tuple[Totals, _Chosen]:
    every = [(seen, card) for seen in notes for card in seen.note.cards]
    tests: dict[Show, Callable[[Card], bool]] = {
        "all": lambda _: True,
        "due": lambda card: bool(card.grades) and card.due <= now,
        "failing": _is_failing,
        "new": lambda card: not card.grades,
    }
    lists = {name: [pair for pair in every if test(pair[1])] for name, test in tests.items()}
    lists["due"].sort(key=lambda pair: pair[1].due)
    lists["failing"].sort(key=lambda pair: _trouble(pair[1]), reverse=True)
    return Totals(**{name: len(found) for name, found in lists.items()}), lists[show]


def _is_failing(card: Card) -> bool:
    recent_lapses, failed_last, _ = _trouble(card)
    return failed_last or recent_lapses >= _OFTEN


def _trouble(card: Card) -> tuple[int, bool, int]:
    """The greater, the worse."""
    grades = card.grades
    return grades[-_RECENT:].count("again"), grades[-1:] == ("again",), grades.count("again")


async def _listed(session: Session, chosen: _Chosen) -> tuple[Listed, ...]:
    sightings = [seen for seen, _ in chosen]
    paths = await scan.paths(session, sightings)
    # Only the cards that are shown are worth the calls for their marks.
    marked = await session.notebook.with_extras([seen.note for seen in sightings], Extra.CARD)
    listed = tuple(
        _with_reviews(Listed(note.rem_id, headline(note), path), card)
        for note, path, (_, card) in zip(marked, paths, chosen, strict=True)
    )
    return listed[: most_that_fit(len(listed), lambda count: listed[:count])]


def _with_reviews(listed: Listed, card: Card | None) -> Listed:
    if card is None:
        return listed
    due = datetime.datetime.fromtimestamp(card.due).astimezone()
    return evolve(
        listed,
        asks=clip(card.asks, 200),
        lapses=card.grades.count("again"),
        last_grades=card.grades[-_GRADES_SHOWN:],
        due=f"{due:%Y-%m-%d %H:%M}",
    )
