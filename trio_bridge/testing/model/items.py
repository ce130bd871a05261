"""A note with its content, as reads and searches return it from 0.6 on."""

from collections.abc import Callable, Iterator, Sequence

import attrs

from . import describing
from .javascript import Json, length, sliced, trim
from .note import Note
from .request import RunningRequest

MODES = ("none", "markdown", "structured")
VIEWS = ("compact", "standard", "full")
#: `childrenTotal` stops counting here.
COUNT_LIMIT = 2000
#: To tell a metadata row, which is done for every child before `childLimit` applies.
CALLS_TO_SIFT = 4


@attrs.frozen
class Options:
    """How much of a note to show. The plugin checks no range on the three numbers."""

    mode: str
    depth: float
    child_limit: float
    max_length: float
    compact: bool = False
    ancestor_depth: int = 0


READ = Options("markdown", depth=5, child_limit=100, max_length=100_000)
SEARCH = Options("none", depth=1, child_limit=20, max_length=3000)


def read_options(request: RunningRequest, defaults: Options) -> Options:
    payload, version = request.payload, request.version
    reading = request.action == "read_note"
    modes = MODES[:2] if reading and not version.reads_structured else MODES
    switch = "contentMode" if version.pages else "includeContent"
    return Options(
        # A search by tag borrows the plain search's check, and its wording with it.
        payload.choice(switch, modes, defaults.mode, "read_note" if reading else "search"),
        payload.number("depth", defaults.depth),
        payload.number("childLimit", defaults.child_limit),
        payload.number("maxContentLength", defaults.max_length),
        version.pages and payload.choice("view", VIEWS, "standard") == "compact",
        payload.ancestor_depth() if version.pages else 0,
    )


def item(request: RunningRequest, note: Note, options: Options) -> Json:
    members = describing.summary(request, note, options.compact)
    members |= describing.place(request, note, options.ancestor_depth)
    if options.mode == "markdown":
        content = _markdown(request, note, options)
        if content["content"] or request.action == "read_note":
            members |= content
    elif options.mode == "structured":
        nodes = nest(
            _shown(request, note, options),
            lambda child: describing.summary(request, child, options.compact),
        )
        if nodes:
            members["contentStructured"] = nodes
    return members


def walk(
    root: Note, depth: float, children: Callable[[Note], Sequence[Note]]
) -> Iterator[tuple[int, Note]]:
    """Descendants in document order with their levels, using no recursion however deep they go."""
    stack = [] if depth <= 0 else [iter(children(root))]
    while stack:
        note = next(stack[-1], None)
        if note is None:
            stack.pop()
            continue
        yield len(stack) - 1, note
        # Not `>`: a depth that is no number never runs out.
        if not depth <= len(stack):
            stack.append(iter(children(note)))


def nest(notes: Iterator[tuple[int, Note]], describe: Callable[[Note], Json]) -> list[Json]:
    roots: list[Json] = []
    path: list[Json] = []
    for level, note in notes:
        node = describe(note)
        (path[level - 1].setdefault("children", []) if level else roots).append(node)
        path[level:] = [node]
    return roots


def children_of(request: RunningRequest, note: Note) -> list[Note]:
    """A kept search can hold a note that has since been deleted, which has none."""
    return request.base.children(note.id) if request.base.find(note.id) else []


def _shown(request: RunningRequest, root: Note, options: Options) -> Iterator[tuple[int, Note]]:
    def children(note: Note) -> list[Note]:
        every = children_of(request, note)
        request.calls += 1 + CALLS_TO_SIFT * len(every)
        visible = [child for child in every if not child.metadata_row]
        kept = list(sliced(visible, 0, options.child_limit)) if visible else visible
        while kept and _is_blank_leaf(request, kept[-1]):
            kept.pop()
        return kept

    return walk(root, options.depth, children)


def _is_blank_leaf(request: RunningRequest, note: Note) -> bool:
    request.calls += describing.CALLS_TO_CLASSIFY
    return (
        not trim(describing.headline(request, note))
        and describing.rem_type(request, note) == "text"
        and not request.base.child_count(note.id)
    )


def _markdown(request: RunningRequest, root: Note, options: Options) -> Json:
    lines = []
    size, truncated = 0, False
    for level, note in _shown(request, root, options):
        line = f"{'  ' * level}- {describing.headline(request, note)}\n"
        request.calls += describing.CALLS_TO_CLASSIFY
        size += length(line)
        if size > options.max_length:
            truncated = True
            break
        lines.append(line)
    content: Json = {"content": "".join(lines)}
    if not options.compact:
        content["contentProperties"] = {
            "childrenRendered": len(lines),
            # Only the cut by length is owned up to: after any other, the two counts agree.
            "childrenTotal": _count(request, root, options.depth) if truncated else len(lines),
            "contentTruncated": truncated,
        }
    return content


def _count(request: RunningRequest, root: Note, depth: float) -> int:
    count = 0

    def children(parent: Note) -> list[Note]:
        nonlocal count
        found = children_of(request, parent)
        request.calls += 1
        count += len(found)
        return found

    for _, note in walk(root, depth, children):
        if count >= COUNT_LIMIT:
            break
        request.touched.add(note.id)
    return min(count, COUNT_LIMIT)
