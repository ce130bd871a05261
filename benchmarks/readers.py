"""Times the reading of 20,000 cards in every format, and of a quarter as many: `make bench`.

Times are the process's CPU time, from bytes to an outline, and the best of three. A reading that
gives the wrong count of cards ends the run.
"""

import csv
import io
import time
from typing import get_args

import click

from benchmarks.jobs import check
from tests.support.packages import note, package
from trio_bridge.outlines import card_syntax, formats, loading
from trio_bridge.outlines.tree import walk

CARDS = 20_000
A_DECK = 100
# A card's line in each format of notes.
LINES = {
    "outline": "- {} >> {}",
    "markdown": "- {} >> {}",
    "obsidian": "{}::{}",
    "logseq": "- {} >> {}",
    "remnote": "- {}→{}",
}


def cards(count, bold):
    for number in range(count):
        yield f"What does {bold.format('enzyme')} {number} do?", f"It splits sugar {number}, fast"


def anki_notes(count):
    """Each has HTML, a subdeck and tags, and every fifth is a cloze with a formula."""
    for number, (front, back) in enumerate(cards(count, "<b>{}</b>")):
        deck = f"Biology::Week {number // A_DECK}"
        if number % 5:
            yield "basic", deck, front, f"<div>{back}&nbsp;&amp; well</div>", "exam enzymes"
        else:
            yield "cloze", deck, rf"Rate {number} is {{{{c1::\(k^2\)::a square}}}}.", "", "exam"


def separated(rows, separator):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    return file.getvalue()


def file_of(format, count):
    if format == "apkg":
        notes = anki_notes(count)
        return package([note(a, b, kind=kind, deck=d, tags=tags) for kind, d, a, b, tags in notes])
    if format == "anki":
        head = "#separator:tab\n#html:true\n#notetype column:1\n#deck column:2\n#tags column:5\n"
        return (head + separated(anki_notes(count), "\t")).encode()
    if format == "csv":
        return separated([("Front", "Back"), *cards(count, "{}")], ",").encode()
    head = "---\ntags: flashcards\n---\n" if format == "obsidian" else ""
    return (
        head + "\n".join(LINES[format].format(*card) for card in cards(count, "**{}**"))
    ).encode()


def seconds(format, count):
    data = file_of(format, count)
    times = []
    for _ in range(3):
        start = time.process_time()
        outline = loading.from_stream(io.BytesIO(data), "", loading.Choices(format)).outline
        times.append(time.process_time() - start)
    made = sum(card_syntax.makes_card(line.text) for _, line in walk(outline.lines))
    check(made == count, f"{format} gave {made:,} cards of {count:,}")
    return min(times)


def main():
    click.echo(f"| Format | {CARDS // 4:,} cards | {CARDS:,} cards | Ratio |\n|---|---|---|---|")
    for format in get_args(formats.Format):
        few, many = seconds(format, CARDS // 4), seconds(format, CARDS)
        click.echo(f"| `{format}` | {few:.2f} s | {many:.2f} s | {many / few:.1f} |")


if __name__ == "__main__":
    main()
