"""Reads a folder's files as a tree of documents, whose links to each other resolve."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from urllib.parse import unquote

from attrs import evolve

from trio_bridge.calls import CallError, refuse
from trio_bridge.outlines import card_syntax, spelling
from trio_bridge.outlines.markdown.front_matter import front_matter, page_properties, setting
from trio_bridge.outlines.reading import Source
from trio_bridge.outlines.tree import Outline, OutlineLine, walk

_SUFFIX = re.compile(r"\.(?:md|markdown|txt|csv|tsv|apkg|colpkg)$", re.IGNORECASE)


def read_folder(sources: Sequence[Source], read: Callable[[Source], Outline]) -> Outline:
    """Each source's name is its path in the folder. An error begins with that name."""
    folder = _Folder(sources)
    remarks: dict[str, list[str]] = defaultdict(list)
    exports: set[OutlineLine] = set()
    front_matter = 0
    for source in folder.sources:
        found: dict[str, OutlineLine] = {}
        try:
            outline = read(evolve(source, find_document=partial(folder.link, source.name, found)))
        except CallError as error:
            raise refuse(f"{source.name}: {error.message}") from None
        for _, line in walk(outline.lines):
            line.file = source.name
            if found:
                titles = re.findall(r"\[\[([^\[\]]+)\]\]", line.text)
                line.links = {title: found[title] for title in titles if title in found}
        document = folder.documents[_stem(source.name)]
        document.children += outline.lines
        document.file = source.name
        if outline.format == "remnote":
            exports.add(document)
        front_matter += outline.front_matter
        for remark in outline.remarks:
            remarks[remark].append(source.name)
    for document, below in folder.below.items():
        _place(below, document, document in exports)
    return Outline(folder.root.children, front_matter, tuple(_remarks(remarks)))


def _remarks(files: dict[str, list[str]]) -> Iterator[str]:
    for remark, (first, *others) in files.items():
        yield f"{first} and {len(others):,} more: {remark}" if others else f"{first}: {remark}"


def _stem(path: str) -> str:
    return _SUFFIX.sub("", path)


def _key(name: str) -> str:
    """Neither case nor the way that a disk stores accents tells names apart."""
    return card_syntax.tidy(name).casefold()


def _title(stem: str) -> str:
    """Logseq spells the slash of a page's name in two ways."""
    name = unquote(re.sub(r"(?<=[^_])___(?=[^_])", "/", posixpath.basename(stem)), errors="ignore")
    return card_syntax.tidy(name.replace("\0", "")) or "Untitled"


def _in_order(source: Source) -> list[list[tuple[int, str]]]:
    """So that Week 2 comes before Week 10."""
    return [
        [(len(run), run) if run.isdigit() else (0, run) for run in re.split(r"(\d+)", _key(part))]
        for part in _stem(source.name).split("/")
    ]


class _Folder:
    """A document for each file and each folder. A file and a folder of one name are one."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sorted(sources, key=_in_order)
        self.root = OutlineLine(0, "")
        self.documents = {"": self.root}
        self.below: dict[OutlineLine, list[OutlineLine]] = defaultdict(list)
        self._paths: dict[str, OutlineLine] = {}
        self._names: dict[str, OutlineLine] = {}
        for source in self.sources:
            self._add(_stem(source.name))
        # Of namesakes, a link that names no folder means the one nearest the top.
        by_depth = sorted(self.sources, key=lambda source: source.name.count("/"))
        for names in (_names, _aliases):
            for source in by_depth:
                for name in names(source):
                    self._names.setdefault(_key(name), self.documents[_stem(source.name)])

    def _add(self, stem: str) -> None:
        parent, path = self.root, ""
        for part in stem.split("/"):
            path = posixpath.join(path, part)
            if path not in self.documents:
                title = spelling.finished(spelling.literal(_title(path)))
                self.documents[path] = OutlineLine(0, title, file=path, is_document=True)
                self.below[parent].append(self.documents[path])
            parent = self.documents[path]
        self._paths.setdefault(_key(stem), parent)

    def link(self, origin: str, found: dict[str, OutlineLine], target: str) -> str | None:
        """What to put in `[[...]]` for a link from this file, if it stays in the folder."""
        stem = _stem(target)
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(origin), stem))
        document = self._paths.get(_key(beside)) or self._names.get(_key(stem.lstrip("/")))
        if not document:
            return None
        title = " ".join(re.sub(r"[\[\]{}`$⌜⌝]|(?<!\S)[<>=:;]\S*", " ", document.text).split())
        # One file can link to two namesakes.
        while found.setdefault(title or "Untitled", document) is not document:
            title += "′"
        return title or "Untitled"


def _names(source: Source) -> list[str]:
    parts = _stem(source.name).split("/")
    return [*("/".join(parts[start:]) for start in range(len(parts))), _title(parts[-1])]


def _aliases(source: Source) -> list[str]:
    lines = source.text.lstrip("\ufeff").splitlines() or [""]
    try:
        settings = front_matter(lines) or page_properties(lines)
    except CallError:
        return []  # The reader will say what is wrong.
    return setting(settings, "aliases", "alias", "title")


def _place(documents: list[OutlineLine], parent: OutlineLine, is_export: bool) -> None:
    """Puts documents under their parent, each in the place of the copy that its file holds.

    RemNote's export repeats a document within its parent's file.
    """
    places: dict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(parent.children):
        places[_letters(line.text)].append(index)
    for document in documents:
        # RemNote numbers the files of namesakes, and respells what a file's name cannot hold.
        names = (document.text, re.sub(r" \(\d+\)$", "", document.text))
        copies = next(filter(None, (places.get(_letters(name)) for name in names)), [])
        alike = [i for i in copies if _begins_alike(parent.children[i], document)]
        if not (alike := alike or (copies if is_export else [])):
            parent.children.append(document)
            continue
        copies.remove(alike[0])
        copy, parent.children[alike[0]] = parent.children[alike[0]], document
        if not (copy.links or card_syntax.references(copy.text)):
            document.text = copy.text
        _keep_the_rest(copy, document)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, _key(card_syntax.bare(text)))) or text


def _begins_alike(copy: OutlineLine, document: OutlineLine) -> bool:
    firsts = [_letters(line.children[0].text) for line in (copy, document) if line.children]
    return len(firsts) == 2 and firsts[0] == firsts[1]


def _keep_the_rest(copy: OutlineLine, original: OutlineLine) -> None:
    """Adds to the original whatever only its copy holds."""
    pairs = [(copy, original)]
    while pairs:
        copy, original = pairs.pop()
        own: dict[str, list[OutlineLine]] = defaultdict(list)
        for line in reversed(original.children):
            own[_letters(line.text)].append(line)
        for line in copy.children:
            if alike := own[_letters(line.text)]:
                pairs.append((line, alike.pop()))
            else:
                original.children.append(line)
