"""Records which note stands for which line, for a later sync.

Cancelling leaves the records as they were.
"""

from collections.abc import Mapping
from itertools import pairwise

from attrs import evolve

from trio_bridge.outlines.tree import OutlineLine
from trio_bridge.remnote.concurrency import paced
from trio_bridge.remnote.jobs.importing import line_forms
from trio_bridge.remnote.jobs.importing.chunks import made_by
from trio_bridge.remnote.jobs.importing.plan import Comparison, Plan
from trio_bridge.remnote.journal.database import JournalError
from trio_bridge.remnote.journal.import_records import ImportRecord, Records
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.session import Write


def in_agreement(record: ImportRecord, note: Item | None) -> ImportRecord:
    """For a note that is what its line makes, however it reads. None if it was not read."""
    is_respelled = note is not None and not line_forms.reads_as(note, record.line)
    respelled = line_forms.words_of(note) if note and is_respelled else None
    return evolve(record, agreed=record.line, respelled=respelled)


async def save(write: Write, parent: str, old: Records, new: Mapping[str, ImportRecord]) -> None:
    """Keep those that are news. The notes are written by now, so a failure is only a warning."""
    news = {rem_id: record for rem_id, record in new.items() if old.get(rem_id) != [record]}
    try:
        await write.steps.journal.imports.save(parent, write.steps.entry_id, news)
    except JournalError as error:
        write.session.warn(f"A later sync will not know these notes. {error.message}")


async def after_import(
    write: Write, comparison: Comparison, plan: Plan, ids: Mapping[OutlineLine, str]
) -> None:
    """`plan` is the latest. `ids` has the notes that were made, even if it does not."""
    root = comparison.root.rem_id
    old = await write.steps.journal.imports.under(root)
    made = {rem_id for attempt in write.steps.attempts.values() for rem_id in made_by(attempt)}
    notes = {n.rem_id: n for family in comparison.children.values() for n in family}
    places = {n.rem_id: i for family in comparison.children.values() for i, n in enumerate(family)}
    ids = {line: note.rem_id for line, note in (plan.conflicts | plan.there).items()} | {**ids}
    families = [(root, comparison.source.lines), *((i, line.children) for line, i in ids.items())]
    new: dict[str, ImportRecord] = {}
    async for parent, lines in paced(families):
        # The oldest plugins give no ids.
        found = [(line, ids[line]) for line in lines if ids.get(line)]
        in_order = all(a < b for a, b in pairwise(places[i] for _, i in found if i in places))
        above = None
        async for line, rem_id in paced(found):
            source, note = line_forms.source_of(line, comparison.texts[line]), notes.get(rem_id)
            record = old[rem_id][-1] if rem_id in old else ImportRecord(line=source)
            is_new = rem_id in made and rem_id not in old
            if is_new or (note and _agrees(note, record, source)):
                record = evolve(record, line=source, made=record.made or is_new, settled=True)
                record = in_agreement(record, note)
            elif rem_id in old:  # It differs, and the earlier records say whose doing that is.
                above = rem_id
                continue
            if in_order or is_new:
                record = evolve(record, under=parent, after=above)
            new.setdefault(rem_id, evolve(record, guid=line.guid or record.guid))
            above = rem_id
    await save(write, root, old, new)


def _agrees(note: Item, record: ImportRecord, source: str) -> bool:
    """What a read does not show, such as a heading's size, is still as it was agreed."""
    if record.agreed is None or line_forms.same_line(record.agreed, source):
        same_tags = record.agreed in (None, source) or "#[[" not in f"{record.agreed} {source}"
        return same_tags and line_forms.reads_as(note, source)
    return not line_forms.reads_as(note, record.agreed) and line_forms.reads_as(note, source)
