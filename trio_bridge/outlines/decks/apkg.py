"""Reads an Anki package: a ZIP with Anki's database in it."""

import io
import sqlite3
import zipfile
import zlib
from contextlib import closing

import zstandard

from trio_bridge.calls import refuse
from trio_bridge.outlines.decks import collection
from trio_bridge.outlines.decks.cards import FROM_ANKI, as_outline
from trio_bridge.outlines.decks.marks import COLLECTIONS, MAX_PACKAGE_BYTES
from trio_bridge.outlines.reading import Source
from trio_bridge.outlines.tree import Outline

MAX_DATABASE_BYTES = 200_000_000

_AGAIN = "In Anki, choose File > Export, and the format Anki Deck Package."
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, zstandard.ZstdError, EOFError)
# RuntimeError is a password or an unknown compression. The rest are values of the wrong shape.
_BAD_CONTENT = (RuntimeError, OSError, ValueError, LookupError, TypeError, AttributeError)


def read(source: Source) -> Outline:
    if len(source.data) > MAX_PACKAGE_BYTES:
        raise refuse(
            f"The package has more than {MAX_PACKAGE_BYTES:,} bytes. Export it from Anki again "
            "without media, which are not carried over anyway."
        )
    if not source.data.startswith(b"PK"):
        raise refuse(f"This is not an Anki package, which is a ZIP file. {_AGAIN}")
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(_database(source.data))
            notes = list(collection.notes(database))
    except (*_BAD_ARCHIVE, *_BAD_CONTENT, sqlite3.Error, OverflowError):
        raise refuse(
            f"The package is damaged or incomplete. Download or export it again. {_AGAIN}"
        ) from None
    notes.sort(key=lambda note: note.deck.casefold().split("::"))
    return as_outline(notes, source.columns, html=True, remarks=[FROM_ANKI], unit="note")


def _database(package: bytes) -> bytearray:
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        name = next((name for name in COLLECTIONS if name in archive.namelist()), None)
        if name is None:
            raise refuse(f"This ZIP file holds no Anki collection. {_AGAIN}")
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("Anki uses no other method, and the others unpack uncapped.")
        with archive.open(name) as member:
            packed = name.endswith("b")
            stream = zstandard.ZstdDecompressor().stream_reader(member) if packed else member
            data = bytearray()
            while chunk := stream.read(1 << 20):
                data += chunk
                if len(data) > MAX_DATABASE_BYTES:
                    raise refuse(
                        f"The package unpacks to more than {MAX_DATABASE_BYTES:,} bytes. Export "
                        "one deck at a time, without scheduling information."
                    )
    if not data.startswith(b"SQLite format 3\0"):
        raise sqlite3.DatabaseError("not a database")
    # These two bytes say that it has a write-ahead log, which one in memory cannot have.
    data[18:20] = b"\x01\x01"
    return data
