"""Tries each fact in turn. One that fails does not stop the rest."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from trio_bridge.calls import CallError, Failure
from trio_bridge.checklist import Check
from trio_bridge.link.protocol import Plugin
from trio_bridge.remnote.bundled.checking import cards, library, notes
from trio_bridge.remnote.bundled.checking.scratch import (
    TITLE,
    MismatchError,
    Scratch,
    ShortfallError,
)
from trio_bridge.remnote.bundled.client import Client
from trio_bridge.remnote.errors import BlanketRefusalError
from trio_bridge.remnote.journal.locks import CallLocks
from trio_bridge.results import clip

Fact = Callable[[Scratch], Awaitable[str]]

_LEFT = f"If a document {TITLE!r} is left, the next check trashes it."


def _facts(daily_titles: Sequence[str]) -> dict[str, Fact]:
    return {
        "markers": notes.creation,
        "order": notes.order,
        "rich text": notes.text,
        "settings": notes.settings,
        "tables": notes.tables,
        "reads": notes.reads,
        "searching": notes.search,
        "open note": library.open_note,
        "today": partial(library.today, daily_titles),
        "card ids": cards.identity,
        "practice": cards.practice,
        "speed": library.speed,
        "trash": cards.trash,
        # These may keep RemNote busy for long, so they wait until there is nothing to clear away.
        "all notes": library.all_notes,
        "reviews": library.reviews,
    }


async def try_facts(
    plugin: Plugin, deadline: float, daily_titles: Sequence[str], report: Callable[[Check], None]
) -> None:
    """Raises `CallError` if the plugin goes away or forbids the calls.

    Cancelling may leave the scratch document, which the next check trashes.
    """
    locks = CallLocks(plugin, 2 * deadline)
    scratch = Scratch(Client(plugin, lambda _: None, deadline), locks)
    busy = CallError(Failure.NOT_SENT, "Another `plugin check` is running. Wait for its end.")
    async with locks.hold("plugin check", 0, busy):
        try:
            report(opened := await _try("scratch", _open, scratch))
            if opened.status == "ok":
                for name, fact in _facts(daily_titles).items():
                    report(await _try(name, fact, scratch))
        except CallError as error:
            if isinstance(error, BlanketRefusalError) and not scratch.id:
                raise
            raise CallError(error.failure, f"{error.message} {_LEFT}") from error


async def _open(scratch: Scratch) -> str:
    await scratch.open()
    return f"Made the document {TITLE!r}."


async def _try(name: str, fact: Fact, scratch: Scratch) -> Check:
    try:
        return Check(name, "ok", await fact(scratch))
    except ShortfallError as error:
        return Check(name, "warning", clip(str(error), 1000))
    except MismatchError as error:
        return Check(name, "failed", clip(str(error), 1000))
    except BlanketRefusalError:
        raise
    except CallError as error:
        await scratch.client.send([])  # This raises if the plugin is at fault, and not RemNote.
        return Check(name, "failed", error.message)
    except (KeyError, TypeError, AttributeError) as error:
        # An answer of a form that nobody foresaw is what this command is there to find.
        return Check(name, "failed", f"An answer had an unknown form: {error!r:.200}.")
