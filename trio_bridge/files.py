"""Reads the small files that a user may have saved from an editor, and saves files whole."""

import codecs
import os
import shutil
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path


def read_ascii(path: Path, max_bytes: int) -> str:
    """The start of a file that should hold ASCII alone, in whichever encoding it was saved."""
    with path.open("rb") as file:
        data = file.read(max_bytes)
    return data.decode(_encoding(data), errors="replace")


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # In ASCII text, UTF-16 with no mark shows by where its zero bytes fall.
    return {0: "utf-16-be", 1: "utf-16-le"}.get(data.find(0), "utf-8-sig")


def save_whole(path: Path, data: bytes, *, private: bool = False) -> None:
    """Put a file in place in one step, so that no reader sees half of it.

    A `private` one is for its user's eyes alone. Any other keeps the permissions of the old one.
    """
    draft = path.with_name(f".draft-{uuid.uuid4().hex}")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            if not private:
                with suppress(FileNotFoundError):
                    shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
