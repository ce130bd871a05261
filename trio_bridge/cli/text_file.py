"""Reads a text file as editors save it.

It goes by rules and not by a detector's statistics: notes cannot be deleted, so a file that fits no
rule is refused rather than guessed at.
"""

import codecs
import re
from typing import BinaryIO

from trio_bridge.calls import CallError, refuse

MAX_FILE_BYTES = 8_000_000
LEGACY_ENCODING = "Windows-1252"

_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",  # It begins like UTF-16's, so it comes first.
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
}
_DOCUMENTS = (b"%PDF-", b"{\\rtf", b"PK\x03\x04")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
# These mean that the bytes which are not UTF-8 were pasted in. A lone rare letter means nothing,
# since Windows-1252's ß“ is valid UTF-8 by chance.
_SURELY_UTF8 = re.compile(r"[\xa0-ÿ\u2000-\u2bff]|[^\x00-\x7f\ufffd]{2}")
# Western text has an accent here and there. A run of them is another alphabet, misread.
_ANOTHER_ALPHABET = re.compile(r"[À-ÿ]{4}|(?:[\xa1-ÿ][\xa1-\xbf]){2}")


def read_text(file: BinaryIO) -> tuple[str, str]:
    """The text and its encoding. Raises `CallError`."""
    data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise refuse(f"The file has more than {MAX_FILE_BYTES:,} bytes. Import it in parts.")
    if data.startswith(_DOCUMENTS):
        raise _not_text()
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if b"\0" in data and not data.startswith(tuple(_MARKS)):
            raise _not_text() from None
        before = data[: error.start].decode(encoding, errors="replace")
        raise _misread(before, f"is not valid {encoding}") from None
    text = text.removeprefix("\ufeff").removesuffix("\x1a")  # DOS tools end a file so.
    if found := _CONTROL.search(text):
        problem = f"holds the control character U+{ord(found[0]):04X}, so it is not plain text"
        raise _misread(text[: found.start()], problem, "Remove it, or save as UTF-8 text.")
    if encoding == LEGACY_ENCODING and (found := _ANOTHER_ALPHABET.search(text)):
        raise _misread(text[: found.start()], f"is neither UTF-8 nor {LEGACY_ENCODING}")
    return text, encoding


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    if b"\0" in data and not _has_stray_nuls(data):
        return _utf16_order(data)
    try:
        data.decode()
    except UnicodeDecodeError:
        if not _SURELY_UTF8.search(data.decode(errors="replace")):
            return LEGACY_ENCODING
    return "UTF-8"


def _has_stray_nuls(data: bytes) -> bool:
    """UTF-16 has a NUL for each space and line end, and other alphabets look like controls."""
    # Gujarati, which is never ASCII, has the byte of a line feed in every letter.
    gaps = data.count(b" ") + (data.count(b"\n") if data.isascii() else 0)
    return data.count(b"\0") < gaps and not re.search(rb"[\x01-\x08\x0e-\x1f]", data)


def _utf16_order(data: bytes) -> str:
    """With no mark, the order shows in the spaces and line ends of any language, or in ASCII."""
    samples = {order: data[:4096].decode(order, "replace") for order in ("UTF-16LE", "UTF-16BE")}
    for sign in (r"[\t\r\n ]", r"[!-~]"):
        counts = {order: len(re.findall(sign, sample)) for order, sample in samples.items()}
        best, other = sorted(counts, key=counts.__getitem__, reverse=True)
        # Binary data has such pairs of bytes by chance, but in both orders alike.
        if counts[best] > 4 * counts[other]:
            return best
    raise _not_text()


def _not_text() -> CallError:
    return refuse("The file is not plain text. Save or export it as Markdown or text, in UTF-8.")


def _misread(before: str, problem: str, fix: str = "Save the whole file as UTF-8.") -> CallError:
    number = len(re.findall(r"\r\n?|\n", before)) + 1
    return refuse(f"Line {number} {problem}. {fix}")
