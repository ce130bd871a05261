"""A sync's plan as lines of text: a word for what happens, a sign, and the note."""

from collections import defaultdict
from collections.abc import Iterator

from trio_bridge.outlines.tree import OutlineLine, walk
from trio_bridge.remnote.jobs.importing.report import quote
from trio_bridge.remnote.jobs.syncing.plan import SyncPlan
from trio_bridge.remnote.models import Item
from trio_bridge.remnote.note_lines import line_of, one_line
from trio_bridge.results import clip

MAX_NAMED_RIVALS = 2
MAX_DIFF_LINE_BYTES = 1000
_OVERWRITTEN = " (overwritten: no import wrote this)"
_MARGIN = "  "
_WORD_WIDTH = 9


def sign_of(row: str) -> str:
    """Empty for a row that names a parent."""
    return row[len(_MARGIN) + _WORD_WIDTH] if row.startswith(_MARGIN) else ""


def rows(plan: SyncPlan) -> Iterator[str]:
    """In the file's order, each run of changes under the path of its parent."""
    shown = None
    for path, found in _changes(plan):
        if found and path != shown:
            yield (shown := path).strip()
        yield from found


def _changes(plan: SyncPlan) -> Iterator[tuple[str, list[str]]]:
    root, new = plan.comparison.root, set(plan.adding.missing())
    paths = {line: _title(root.title) for line in plan.comparison.source.lines}
    for _, line in walk(plan.comparison.source.lines):
        path = f"{paths[line]} > {_title(plan.comparison.texts[line].key[0])}"
        paths |= dict.fromkeys(line.children, path)
        yield paths[line], [*_of_line(plan, line, line in new)]
    trashed: dict[str, list[str]] = defaultdict(list)
    for each in plan.doomed:
        below = f" (and {each.size - 1:,} under it)" if each.size > 1 else ""
        trashed[_path(plan, each.note)].append(_row("trash", "-", line_of(each.note), below))
    yield from trashed.items()


def _of_line(plan: SyncPlan, line: OutlineLine, is_new: bool) -> Iterator[str]:
    source, note = plan.source_of(line), plan.matches.notes.get(line)
    if is_new:
        yield _row("add", "+", source)
    if note and line in plan.moves:
        at = plan.positions[line]
        home = plan.matches.notes.get(at.parent) if at.parent else plan.comparison.root
        where = f"after {_title(at.after.text)}" if at.after else "to the top"
        is_reordered = home and home.rem_id == note.parent_rem_id
        origin = where if is_reordered else f"from {_path(plan, note)}"
        yield _row("move", ">", source, f" ({origin})")
    if note and line in plan.rewrites:
        rewrite = plan.rewrites[line]
        # The tags that stay are on both lines, and those that the user added on neither.
        tags = [
            tag for tag in note.tags if tag in rewrite.lost_tags or f"#[[{tag.name}]]" in source
        ]
        old = " ".join([line_of(note), *(f"#[[{tag.name}]]" for tag in tags)])
        yield _row("edit", "-", old, "" if rewrite.was else _OVERWRITTEN)
        yield _row("", "+", source)
    if line in plan.conflicts:
        yield _row("conflict", "!", source)
        yield from [_stays(note)] if note else ()
    if line in plan.matches.unsure:
        yield _row("unsure", "?", source)
        yield from map(_stays, plan.matches.unsure[line][:MAX_NAMED_RIVALS])


def _stays(note: Item) -> str:
    return _row("", "=", line_of(note), f" (stays: note {note.rem_id})")


def _row(word: str, sign: str, text: str, remark: str = "") -> str:
    shown = clip(one_line(text), MAX_DIFF_LINE_BYTES)
    return f"{_MARGIN}{word:{_WORD_WIDTH}}{sign} {shown}{remark}"


def _title(text: str) -> str:
    return quote(one_line(text))


def _path(plan: SyncPlan, note: Item) -> str:
    """Of its parent."""
    titles = []
    while above := plan.notes.get(note.parent_rem_id or ""):
        titles.append((note := above).title)
    return " > ".join(map(_title, [plan.comparison.root.title, *reversed(titles)]))
