"""Brings back an old title or an old cell value, if the new one still stands.

Cancelling leaves nothing behind, unless a function says otherwise.
"""

from collections.abc import Sequence

from trio_bridge.outlines import card_syntax
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import Cell, OldText, Retag, Retitle, Revert, SetProperty
from trio_bridge.remnote.journal.steps import Attempt, State
from trio_bridge.remnote.models import Reference, Tag
from trio_bridge.remnote.notes import cells, old_text
from trio_bridge.remnote.session import Session, Write
from trio_bridge.results import clip

TITLE_CHANGED = "Its title has been changed since."
CELL_CHANGED = "Its cell has been changed since."

_MAX_OPTIONS = 250


async def take_back_title(write: Write, attempt: Attempt, name: str) -> str | None:
    """Restore a title, or else say why not. Cancelling leaves it in doubt once it is sent."""
    session, record = write.session, attempt.undo or {}
    if _is_exact(session, attempt):
        return None if await write.apply(name, Revert(attempt)) else TITLE_CHANGED
    note = await session.notebook.note(attempt.target or "")
    if not _may_overwrite(write, attempt, name, note.title):
        return TITLE_CHANGED
    links = [Reference(*link) for link in record["links"]]
    rewriter = old_text.Rewriter(session)
    title = await rewriter.text(record["was"], links)
    if len(await rewriter.living(links)) < len(links):
        session.warn("The old title linked to a note that is gone, so that link is plain text now.")
    old = OldText(note.title, record["was"], note.inline_refs)
    await write.apply(name, Retitle(note.rem_id, title, old, reverses=attempt.id))
    now = (await session.notebook.note(note.rem_id)).title
    if not old_text.reads_as(record["was"], now):
        was = clip(record["was"], 2000)
        session.warn(f"Note {note.rem_id} could not get its title exactly. That was {was!r}.")
    return None


def rows_of(session: Session, attempts: Sequence[Attempt]) -> cells.RowCache:
    rem_ids: dict[str, set[str]] = {}
    for attempt in attempts:
        if attempt.undo and "table" in attempt.undo:
            rem_ids.setdefault(attempt.undo["table"], set()).add(attempt.target or "")
    return cells.RowCache(session, rem_ids)


async def take_back_cell(
    write: Write, rows: cells.RowCache, attempt: Attempt, name: str
) -> str | None:
    """Restore a cell, or else say why not. Cancelling leaves it in doubt once it is sent."""
    session, record = write.session, attempt.undo or {}
    session.abilities.require(Ability.PROPERTIES)
    table_id, column_id = record["table"], record["column"]
    note = await session.notebook.note(attempt.target or "")
    if all(tag.tag_rem_id != table_id for tag in note.tags):
        # Setting the cell would put the note back in the table.
        return None if write.steps.attempted(name) and record["joined"] else CELL_CHANGED
    is_exact = _is_exact(session, attempt)
    needs_row = record["joined"] or not is_exact
    row = await rows.row(table_id, note.rem_id) if needs_row else {}
    now = row.get(column_id, "")
    if is_exact:
        if not await write.apply(name, Revert(attempt)):
            return CELL_CHANGED
    elif _may_overwrite(write, attempt, name, now):
        value = await cell_for(session, column_id, record["was"])
        old = OldText(now, record["was"])
        await write.apply(
            name, SetProperty(note.rem_id, table_id, column_id, value, old, reverses=attempt.id)
        )
    else:
        return CELL_CHANGED
    row[column_id] = record["was"]
    if record["joined"] and any(text for other, text in row.items() if other != column_id):
        session.warn(f"Note {note.rem_id} stays in the table, since other cells have been filled.")
    elif record["joined"]:
        await write.apply(f"{name}, row", Retag(note, remove=(Tag(tag_rem_id=table_id, name=""),)))
    return None


def may_be_in_table(write: Write, attempt: Attempt, name: str) -> bool:
    """Whether a note that joined a table by this step has yet to leave it."""
    leaving = write.steps.attempts.get(f"{name}, row")
    return bool((attempt.undo or {}).get("joined")) and not (
        leaving and leaving.state is State.DONE
    )


def _is_exact(session: Session, attempt: Attempt) -> bool:
    """Whether the step kept the old rich text, and this plugin can write that."""
    return "exact" in (attempt.undo or {}) and session.abilities.offers(Feature.REVERT)


def _may_overwrite(write: Write, attempt: Attempt, name: str, now: str) -> bool:
    record = attempt.undo or {}
    # Our own first sending may have brought the old text back already.
    resending = write.steps.attempted(name) and old_text.reads_as(record["was"], now)
    return resending or old_text.reads_as(record["is"], now)


async def cell_for(session: Session, column_id: str, text: str) -> Cell:
    """The value that reads as this text. A table shows a reference by its title alone."""
    if not text:
        return Cell("clear")
    if titles := card_syntax.references(text):
        options = await session.notebook.children(column_id, _MAX_OPTIONS)
        ids = {f"[[{option.title}]]": option.rem_id for option in options}
        if text in ids:
            return Cell("rem_reference", rem_id=ids[text])
        if any(f"[[{title}]]" not in ids for title in titles):
            session.warn("A cell's references were found again by their titles. Check them.")
        text = text.replace("[[id:", "[ [id:")
        for spelling, rem_id in ids.items():
            text = text.replace(spelling, f"[[id:{rem_id}]]")
    return Cell("text", text)
