"""Tells a model what it cannot do here: because of the attached plugin, or a confinement."""

import re

import trio

from trio_bridge.calls import CallError
from trio_bridge.link.outcomes import NotSent
from trio_bridge.remnote.runner import Notes, abilities_of

# A window that has just joined others hears of their plugin at once. None is waited for.
_JOINING_SECONDS = 0.25
_REMARK = re.compile(r" \(.*\)$")

_UNKNOWN_PLUGIN = (
    "`remnote_status` says which plugin is attached, and what it cannot do. The classic one "
    "cannot edit cards, trash notes, show reviews or list the top level."
)


async def section(notes: Notes, room: int | None = None) -> str:
    """A section of Markdown, cut to `room` characters. Cancelling leaves nothing behind."""
    text = "# What cannot be done here\n"
    if notes.confinement.key:
        verb = "reads and writes" if notes.confinement.within else "writes"
        text += f"This window {verb} only in the notes that `remnote_status` names.\n"
    with trio.move_on_after(_JOINING_SECONDS):
        await notes.link.status()
    plugin = await notes.link.attach(0)
    if isinstance(plugin, NotSent):
        return f"{text}{_UNKNOWN_PLUGIN}\n"
    try:
        abilities = abilities_of(plugin.info)
    except CallError:
        return f"{text}{_UNKNOWN_PLUGIN}\n"
    text += (
        f"The attached plugin, the {'bundled' if plugin.info.bundled else 'classic'} one, cannot"
    )
    lacks = [*abilities.cannot(), *abilities.never()]
    if room is None:
        return text + ":\n" + "".join(f"- {lack}\n" for lack in lacks)
    return f"{text}: {_in_brief(lacks, room - len(text) - len(': '))}"


def _in_brief(lacks: list[str], room: int) -> str:
    shown = [_REMARK.sub("", lack) for lack in lacks]
    end = ".\n"
    while len(shown) > 1 and len("; ".join(shown) + end) > room:
        shown.pop()
        end = "; more in `remnote_status`.\n"
    return "; ".join(shown) + end
