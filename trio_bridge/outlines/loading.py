"""Turns what a user names (a text, a stream, a file or a folder) into one outline.

It blocks, so a server calls it in a thread. All of it raises `CallError` for bad input.
"""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath
from typing import BinaryIO

from attrs import evolve, frozen

from trio_bridge.calls import CallError, refuse
from trio_bridge.outlines import disk, format_choice, formats, text_file
from trio_bridge.outlines.decks.marks import MAX_PACKAGE_BYTES, is_package
from trio_bridge.outlines.format_choice import MARKDOWN, PACKAGES, TABLES
from trio_bridge.outlines.formats import DECKS
from trio_bridge.outlines.outline import read_outline
from trio_bridge.outlines.reading import MAX_DECK_LINES, EmptyError, Source, too_long
from trio_bridge.outlines.tree import Outline

_SUFFIXES = (*MARKDOWN, ".txt", *TABLES, *PACKAGES)
_NAMED_IN_A_REMARK = 3
_BACKUP = '{"format": "trio-bridge backup"'
_IF_GARBLED = "If letters look wrong, name the right encoding (in a shell, --encoding)."


@frozen
class Choices:
    format: str | None = None
    columns: str | None = None
    encoding: str | None = None


@frozen
class Loaded:
    outline: Outline
    content: str  # What the journal knows the import by: the text, or else a name and a digest.
    notice: str | None = None  # That the encoding was a guess.


def from_text(text: str, choices: Choices) -> Loaded:
    """Text with no name is an `outline`, unless a format or columns are given."""
    if choices.format == "apkg" or choices.encoding:
        raise refuse("encoding and the format apkg are for a file. Give path in place of content.")
    return Loaded(_read(Source(text, columns=choices.columns), choices.format), text)


def from_stream(stream: BinaryIO, name: str, choices: Choices) -> Loaded:
    """stdin has no `name`."""
    return _from_bytes(stream.read(_max_bytes(name, choices.format) + 1), name, choices)


def from_path(path: Path, choices: Choices, allowed: Sequence[Path] | None = None) -> Loaded:
    """A link in a folder is followed only into the `allowed` folders, if they are given."""
    if path.is_dir():
        return _from_folder(path, choices, allowed)
    data = disk.read_file(path, _max_bytes(path.name, choices.format))
    return _from_bytes(data, path.name, choices)


def _is_package(name: str, format: str | None) -> bool:
    return format == "apkg" if format else PurePath(name).suffix.lower() in PACKAGES


def _max_bytes(name: str, format: str | None) -> int:
    return MAX_PACKAGE_BYTES if _is_package(name, format) else text_file.MAX_FILE_BYTES


def _source(data: bytes, name: str, choices: Choices) -> tuple[Source, bool]:
    """Also says whether its encoding was a guess."""
    if _is_package(name, choices.format):
        return Source(name=name, columns=choices.columns, data=data), False
    text, encoding = text_file.decode(data, choices.encoding)
    guessed = not choices.encoding and encoding == text_file.LEGACY_ENCODING
    return Source(text, name, choices.columns), guessed


def _from_bytes(data: bytes, name: str, choices: Choices) -> Loaded:
    if not choices.format and is_package(data):  # Browsers rename them to .zip.
        choices = evolve(choices, format="apkg")
    source, guessed = _source(data, name, choices)
    format = "apkg" if _is_package(name, choices.format) else choices.format
    notice = f"The file is not UTF-8, so it is read as {text_file.LEGACY_ENCODING}. {_IF_GARBLED}"
    content = source.text or _digest(name, [source])
    return Loaded(_read(source, format), content, notice if guessed else None)


def _read(source: Source, named: str | None) -> Outline:
    if not named and source.text.lstrip().startswith(_BACKUP):
        raise refuse("This is a backup. Give the format json (in a shell, --format json).")
    format = named or (format_choice.choose(source) if source.name or source.columns else "outline")
    if source.columns and format not in DECKS:
        raise refuse(
            f"columns picks the fields of a deck, but this is read as {format}. Leave it out, or "
            "give the format csv or anki (in a shell, --format)."
        )
    outline = formats.read(source, format)
    if format != "outline":
        return evolve(outline, line_by_line=_line_by_line(source))
    return outline if named else _with_doubts(outline, source)


def _with_doubts(outline: Outline, source: Source) -> Outline:
    doubts = format_choice.doubts(source) if outline.format == "outline" else ()
    return evolve(outline, remarks=(*doubts, *outline.remarks))


def _line_by_line(source: Source) -> Outline:
    try:
        return read_outline(source.text)
    except CallError:
        return Outline([])  # No import can have read it so.


def _digest(name: str, sources: Sequence[Source]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        digest.update(ascii((source.name, source.text)).encode())
        digest.update(source.data)
    return f"{name} {digest.hexdigest()}"


def _from_folder(folder: Path, choices: Choices, allowed: Sequence[Path] | None) -> Loaded:
    from trio_bridge.outlines.folder import read_folder

    sizes, others = disk.files_in(folder, _SUFFIXES, allowed)
    _check_sizes(sizes)
    sources, guessed = [], []
    for path in sizes:
        name = path.relative_to(folder).as_posix()
        data = disk.read_file(path, _max_bytes(name, None))
        try:
            source, is_guess = _source(data, name, evolve(choices, format=None))
        except CallError as error:
            raise refuse(f"{name}: {error.message}") from None
        sources.append(source)
        guessed += [path] * is_guess
    used: dict[str, str] = {}
    outline = read_folder(sources, _reader(choices.format or _dialect(folder), used))
    if choices.columns and not set(used.values()) & set(DECKS):
        raise refuse("columns picks the fields of a deck, but the folder has none. Leave it out.")
    if outline.count > MAX_DECK_LINES:
        raise too_long(f"{MAX_DECK_LINES:,} lines")
    earlier = read_folder(sources, _line_by_line)
    remarks = outline.remarks
    if others:
        remarks += (f"Left out, as not notes or decks that can be read: {_names(others)}.",)
    notice = f"Not UTF-8, so read as {text_file.LEGACY_ENCODING}: {_names(guessed)}. {_IF_GARBLED}"
    return Loaded(
        evolve(
            outline,
            format=", ".join(sorted(set(used.values()))) or "outline",
            file_formats=used,
            remarks=remarks,
            line_by_line=earlier,
        ),
        _digest(folder.name, sources),
        notice if guessed else None,
    )


def _check_sizes(sizes: dict[Path, int]) -> None:
    """A folder may hold as much as one file may."""
    if not sizes:
        raise refuse(f"The folder has no file to import. Those end in {', '.join(_SUFFIXES)}.")
    for packages in (False, True):
        alike = [path for path in sizes if _is_package(path.name, None) == packages]
        if alike and sum(sizes[path] for path in alike) > (most := _max_bytes(alike[0].name, None)):
            raise refuse(f"The folder's files have more than {most:,} bytes. Import it in parts.")


def _dialect(folder: Path) -> str | None:
    if (folder / ".obsidian").is_dir():
        return "obsidian"
    return "logseq" if (folder / "logseq" / "config.edn").is_file() else None


def _reader(format: str | None, used: dict[str, str]) -> Callable[[Source], Outline]:
    """One format cannot suit both notes and decks, so it goes for the files of its own kind."""

    def read(source: Source) -> Outline:
        if not (source.text.strip() or source.data):
            return Outline([])
        chosen = "apkg" if source.data else format_choice.choose(evolve(source, columns=None))
        if format and "apkg" not in (chosen, format) and (chosen in DECKS) == (format in DECKS):
            chosen = format
        used[source.name] = chosen
        try:
            outline = formats.read(source, chosen)
        except EmptyError:
            return Outline([])
        return outline if format == chosen else _with_doubts(outline, source)

    return read


def _names(paths: Sequence[Path]) -> str:
    more = len(paths[_NAMED_IN_A_REMARK:])
    names = ", ".join(path.name for path in paths[:_NAMED_IN_A_REMARK])
    return f"{names} and {more:,} more" if more else names
