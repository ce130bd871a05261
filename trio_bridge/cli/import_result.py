"""What `trio-bridge import` prints."""

from collections.abc import Iterator
from typing import Any

from trio_bridge.cli.shell import undo_hint
from trio_bridge.cli.terminal import say
from trio_bridge.remnote.jobs.syncing import diff

_COLOURS = {"+": "green", "-": "red", ">": "cyan", "!": "yellow", "?": "yellow"}


def colour_of(diff_row: str) -> str | None:
    return _COLOURS.get(diff.sign_of(diff_row))


def show_result(result: dict[str, Any]) -> None:
    for line in result["diff"].split("\n") if "diff" in result else ():
        say(line, colour=colour_of(line))
    for line in _summary(result):
        say(line)


def _summary(result: dict[str, Any]) -> Iterator[str]:
    rem_id = result["parentRemId"]
    paths = [f"{found['path']} (id {rem_id})" for found in result.get("resolved", ())]
    parent = paths[0] if paths else rem_id
    count = result.get("added", result.get("wouldAdd"))
    yield (
        _sync_counts(result, parent)
        if "edited" in result
        else (
            f"{'Would add' if result.get('dryRun') else 'Added'} {count:,} "
            f"{'note' if count == 1 else 'notes'} under {parent}. "
            f"Already there: {result['alreadyThere']:,}."
            + (
                f" There with another back: {result['conflicts']:,}."
                if "conflicts" in result
                else ""
            )
        )
    )
    for remark in result.get("exceptions", ()):
        place = filter(None, [remark.get("file"), remark["line"] and f"Line {remark['line']}"])
        yield f"{': '.join([*place, remark['text']])}\n  {remark['detail']}"
    if more := result.get("moreExceptions"):
        yield f"Remarks like these that are not shown: {sum(more.values()):,}."
    yield from _plan(result)
    yield from result.get("warnings", ())
    if any(result.get(name) for name in ("edited", "moved", "trashed")) and "entry" in result:
        yield undo_hint(result["entry"])
    yield f"Read as {result['format']}."


def _plan(result: dict[str, Any]) -> Iterator[str]:
    for group in result.get("toAdd", ()):
        yield f"To add under {group['under']}:"
        yield from (f"  {line}" for line in group["outline"].split("\n"))
    if lacking := result.get("notInFile"):
        yield "In the notes but not in the file, and left as they are:"
        for note in lacking:
            below = f", with {note['descendants']:,} under it" if "descendants" in note else ""
            yield f"  {note['under']} > {note['text']} (id {note['remId']}{below})"
            yield from [f"    {note['kept']}"] if "kept" in note else ()
    if more := result.get("moreNotInFile"):
        yield f"  and {more:,} more."


def _sync_counts(result: dict[str, Any], parent: str) -> str:
    verbs = {"edited": "edit", "moved": "move", "trashed": "trash"}
    if result.get("dryRun"):
        changes = [f"{verb} {result[name]:,}" for name, verb in verbs.items()]
        start = f"Would add {result['wouldAdd']:,}"
    else:
        changes = [f"{name} {result[name]:,}" for name in verbs]
        start = f"Added {result['added']:,}"
    labels = {"alreadyThere": "Unchanged"}
    labels |= {name: name.title() for name in ("conflicts", "unsure", "failed")}
    rest = [f"{label}: {result[name]:,}." for name, label in labels.items() if name in result]
    return " ".join([f"{', '.join([start, *changes])} under {parent}.", *rest])
