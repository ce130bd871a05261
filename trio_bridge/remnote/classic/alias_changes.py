"""Changes a note's aliases, and checks that they changed.

Forks number their own additions 0.18 too, and ignore the members that they do not know.
"""

from collections.abc import Sequence

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.remnote.changes import Applied, ChangeAliases
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.errors import RequestError
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import Kind, Step
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.titles import absent_aliases_warning, alias_text, own_title_warning
from trio_bridge.results import clip

# What a plugin without aliases says to an update that has no title.
_WANTS_TITLE = "title must be a string"


async def change_aliases(
    client: Client, steps: StepSender, name: str, change: ChangeAliases, final: bool
) -> Applied:
    """Cancelling leaves the change in doubt once it is sent."""
    note = await client.note(change.rem_id)
    absent = [alias for alias in change.remove if alias not in _own(note)]
    if absent and not steps.attempted(name):
        client.warn(absent_aliases_warning(absent))
    return Applied(verified=await _bring_about(client, steps, name, note, change, final))


async def finish_new(client: Client, steps: StepSender, change: ChangeAliases, final: bool) -> bool:
    """Add any aliases that a new note came without: a landing check does not look for them.

    Gives whether they were read back. Cancelling leaves them in doubt once they are sent.
    """
    note = await _read_back(client, change.rem_id)
    return note is not None and await _bring_about(client, steps, "aliases", note, change, final)


async def _bring_about(
    client: Client, steps: StepSender, name: str, note: Item, change: ChangeAliases, final: bool
) -> bool:
    if (title := alias_text(note.title)) in change.add and title not in _own(note):
        client.warn(own_title_warning(title))
    # A sending that is in doubt goes again whatever the note shows, so that the journal settles it.
    in_doubt = name in steps.attempts and steps.attempts[name].in_doubt
    if not (in_doubt or _unmet(note, change)):
        return True
    lists = {"addAliases": list(change.add), "removeAliases": list(change.remove)}
    payload = {"remId": note.rem_id, **{member: own for member, own in lists.items() if own}}
    request = "update_note", payload
    step = Step(name=name, kind=Kind.ALIASES, request=request, target=note.rem_id, final=final)
    try:
        await steps.send(step, again=True)
    except RequestError as error:
        if error.failure is Failure.REFUSED and _WANTS_TITLE in error.said:
            raise _ignored(client, note, change) from error
        raise
    after = await _read_back(client, note.rem_id)
    if after and _unmet(after, change):
        raise _ignored(client, after, change)
    return after is not None


async def _read_back(client: Client, rem_id: str) -> Item | None:
    try:
        return await client.note(rem_id)
    except CallError:
        client.warn("The aliases were sent and accepted, but could not be read back.")
        return None


def _own(note: Item) -> set[str]:
    return set(map(alias_text, note.aliases))


def _unmet(note: Item, change: ChangeAliases) -> list[str]:
    """The plugin passes over an alias that repeats the title."""
    own, title = _own(note), alias_text(note.title)
    lacking = [alias for alias in change.add if alias not in own and alias != title]
    return lacking + [alias for alias in change.remove if alias in own]


def _ignored(client: Client, note: Item, change: ChangeAliases) -> CallError:
    return refuse(
        f"Plugin {client.dialect.version} did not change these aliases of {note.rem_id}: "
        f"{_listed(_unmet(note, change))}. It may be a fork that cannot write aliases. Change "
        "them in RemNote, or install the official plugin and repeat the call."
    )


def _listed(aliases: Sequence[str]) -> str:
    return clip(", ".join(map(repr, aliases)), 1000)
