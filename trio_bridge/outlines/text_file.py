"""Reads a text file as editors save it. What would come out garbled is refused."""

import re

from trio_bridge.calls import CallError, refuse

MAX_FILE_BYTES = 8_000_000
LEGACY_ENCODING = "Windows-1252"

# No detector tells Windows-1250 from 1252 reliably, so the user must name any other.
_DETECTED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# The detector would take DOS's end of file, or a terminal's colours, for binary data.
_HARMLESS = bytes.maketrans(b"\x1a\x1b", b"  ")
_DOCUMENTS = (b"%PDF-", b"{\\rtf", b"PK\x03\x04")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
# A lone rare letter means nothing, since Windows-1252's ß“ is valid UTF-8 by chance.
_SURELY_UTF8 = re.compile(r"[\xa0-ÿ\u2000-\u2bff\ufeff]|[^\x00-\x7f\ufffd]{2}")
# Western text has an accent here and there. A run of them, or a sign amid a word's letters, is
# another alphabet, misread.
_ANOTHER_ALPHABET = re.compile(r"[À-ÿ]{4}|(?:[\xa1-ÿ][\xa1-\xbf]){2}|[a-zà-ö][³¹¿¾][a-zà-ö]{2}")
_FIX = "Save the whole file as UTF-8 text, or name its encoding with --encoding."


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and its encoding: the one named, `LEGACY_ENCODING` or one of Unicode's."""
    if len(data) > MAX_FILE_BYTES:
        raise refuse(f"The file has more than {MAX_FILE_BYTES:,} bytes. Import it in parts.")
    if data.startswith(_DOCUMENTS):
        raise refuse("The file is not plain text. Save or export it as Markdown or text, in UTF-8.")
    name = encoding or _encoding(data)
    try:
        text = data.decode(name).removeprefix("\ufeff").removesuffix("\x1a")  # As DOS ends a file.
    except UnicodeDecodeError as error:
        problem = "is not plain text" if name == "UTF-8" and 0 in data else f"is not valid {name}"
        raise _misread(data[: error.start].decode("latin-1"), problem) from None
    except (LookupError, ValueError):
        raise refuse(
            f"No text encoding is called {name!r:.40}. Give --encoding a name such as utf-8, "
            "windows-1250 or shift-jis."
        ) from None
    if found := _CONTROL.search(text):
        problem = f"holds the control character U+{ord(found[0]):04X}, so it is not plain text"
        fix = "Remove it, save as UTF-8 text, or name the file's encoding with --encoding."
        raise _misread(text[: found.start()], problem, fix)
    if not encoding and name == LEGACY_ENCODING and (found := _ANOTHER_ALPHABET.search(text)):
        raise _misread(text[: found.start()], f"is neither UTF-8 nor {LEGACY_ENCODING}")
    return text, name


def _encoding(data: bytes) -> str:
    import chardet

    name = chardet.detect(
        data.translate(_HARMLESS),
        max_bytes=MAX_FILE_BYTES,
        include_encodings=_DETECTED,
        prefer_superset=False,
    )["encoding"]
    # Read as UTF-8, a file that is mixed, or is no text, is refused at its first stray byte.
    if name == LEGACY_ENCODING:
        return "UTF-8" if _SURELY_UTF8.search(data.decode(errors="replace")) else name
    return (name or "UTF-8").upper()


def _misread(before: str, problem: str, fix: str = _FIX) -> CallError:
    number = len(re.findall(r"\r\0*\n|\r|\n", before)) + 1
    return refuse(f"Line {number} {problem}. {fix}")
