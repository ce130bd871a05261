"""Makes a note with its children and tags, or an entry in today's daily document."""

from collections.abc import Sequence

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability
from trio_bridge.remnote.changes import AddToToday, Applied, ChangeAliases, CreateNote, Retitle
from trio_bridge.remnote.classic import (
    alias_changes,
    landing_check,
    line_insertion,
    sent_text,
    setters,
    tag_changes,
    tag_creation,
)
from trio_bridge.remnote.classic.client import Client
from trio_bridge.remnote.classic.dialects import Dialect
from trio_bridge.remnote.classic.replies import written
from trio_bridge.remnote.journal.step_sender import StepSender
from trio_bridge.remnote.journal.steps import Expected, Kind, Step
from trio_bridge.remnote.models import Tag, Written

# A repeat may meet a plugin that would have kept the mark, so the journal keeps this fact.
_LOST_MARK = "lost mark"


async def create_note(
    client: Client, steps: StepSender, name: str, change: CreateNote, final: bool
) -> Applied:
    """Cancelling leaves the note in doubt once it is sent, and keeps any new tags."""
    dialect, title, under = client.dialect, change.title, change.parent
    parent_id = under.note.rem_id if under else None
    lines = await landing_check.expect(dialect, title, change.content, change.links)
    if title is not None and _loses_list_mark(dialect, title):
        steps.facts[_LOST_MARK] = True
    lost_mark = _LOST_MARK in steps.facts

    async with tag_creation.by_name(client, steps, change.tag_names) as named:
        tags = [*named.tags, *change.tags]
        payload = {
            "title": title and sent_text.lines(dialect, title),
            "content": sent_text.lines(dialect, change.content),
            "parentId": parent_id,
            "asDocument": change.as_document,
            "aliases": list(change.aliases),
            **dialect.tags(tags),
        }
        shown_tags = tuple(tag.name for tag in tags if dialect.has(Ability.VISIBLE_TAGS))
        step = Step(
            name=name,
            kind=Kind.LINES if under else Kind.NOTE,
            request=("create_note", {member: value for member, value in payload.items() if value}),
            target=parent_id,
            final=final and not (lost_mark or change.aliases),
            expected=Expected(
                under.children if under else None,
                lines,
                shown_tags,
                filed_last=not dialect.has(Ability.MARKDOWN),
            ),
            new_tags=named.missing,
        )
        repeated = bool(under) and steps.attempted(name)
        made = written(await steps.send(step))
    if parent_id and not made.rem_ids and (sent := steps.attempts[name].expected):
        made = await line_insertion.read_back(client, parent_id, sent)
    if title and lost_mark and made.rem_ids:
        retitle = Retitle(made.rem_ids[0], title)
        await setters.retitle(client, steps, "title", retitle, final and not change.aliases)
    if len(made.rem_ids) == 1 and len(lines) > 1:
        children = Expected(
            (), await landing_check.expect(dialect, None, change.content, change.links)
        )
        made += await line_insertion.read_back(client, made.rem_ids[0], children)
    # A landing check can settle the step before the plugin has come to tags that it does not show.
    unseen = repeated and len(shown_tags) < len(tags)
    verified = not unseen and await _verify_tags(client, made, tags)
    if change.aliases and made.rem_ids:
        aliases = ChangeAliases(made.rem_ids[0], change.aliases)
        verified &= await alias_changes.finish_new(client, steps, aliases, final)
    elif change.aliases:
        verified = False
    return Applied(made, await named.created(), verified)


async def add_to_today(
    client: Client, steps: StepSender, name: str, change: AddToToday, final: bool
) -> Applied:
    """Cancelling leaves the entry in doubt once it is sent."""
    content = sent_text.lines(client.dialect, change.content)
    payload = {"content": content, "timestamp": change.timestamp}
    request = "append_journal", payload | client.dialect.tags(change.tags)
    expected = Expected(None, await landing_check.expect(client.dialect, None, change.content, ()))
    step = Step(name=name, kind=Kind.NOTE, request=request, final=final, expected=expected)
    made = written(await steps.send(step))
    return Applied(made, verified=await _verify_tags(client, made, change.tags))


async def _verify_tags(client: Client, made: Written, sent: Sequence[Tag]) -> bool:
    """A version that we do not know may have renamed the member again, and still say done."""
    if client.dialect.is_known or not (sent and made.rem_ids):
        return True
    return await tag_changes.verify(client, made.rem_ids[0], sent, ())


def _loses_list_mark(dialect: Dialect, title: str) -> bool:
    """The importer takes the "1. " off a new note's title, though not off a changed one."""
    marked = bool(card_syntax.LIST_MARK.match(title.lstrip()))
    return dialect.has(Ability.MARKDOWN) and marked and not card_syntax.makes_card(title)
