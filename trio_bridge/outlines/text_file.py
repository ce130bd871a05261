"""Reads a text file as editors save it. What would come out garbled is refused."""

import math
import re

from trio_bridge.calls import CallError, refuse

MAX_FILE_BYTES = 8_000_000
LEGACY_ENCODING = "Windows-1252"

# Any bytes pass for Chinese in UTF-16, so it is offered without a byte order mark only to a file
# that is rich in NULs.
_NARROW = ["utf_8", "utf_16", "utf_32", "cp1252"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_SWAPPED = re.compile("[\u0a00\u2000]")  # A line feed and a space, in the wrong byte order.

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
        raise _misread(data[: error.start].decode("latin-1"), f"is not valid {name}") from None
    except (LookupError, ValueError):
        raise refuse(
            f"No text encoding is called {name!r:.40}. Give --encoding a name such as utf-8, "
            "windows-1250 or shift-jis."
        ) from None
    if found := _CONTROL.search(text):
        problem = f"holds the control character U+{ord(found[0]):04X}, so it is not plain text"
        raise _misread(text[: found.start()], problem)
    if not encoding and name == LEGACY_ENCODING and (found := _ANOTHER_ALPHABET.search(text)):
        raise _misread(text[: found.start()], f"is neither UTF-8 nor {LEGACY_ENCODING}")
    return text, name


def _encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    wide = 4 * data.count(0) > data.count(b" ") + len(data) // 100
    # Notes are full of symbols, so no reading is too messy to be the right one.
    readings = from_bytes(
        data,
        cp_isolation=_WIDE if wide else _NARROW,
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    # Its own favourite would not do: it takes some valid UTF-8, such as a→b, for Windows-1252.
    for reading in sorted(readings, key=lambda reading: bool(_SWAPPED.search(str(reading)))):
        if reading.encoding != "cp1252":
            return reading.encoding.upper().replace("_", "-")
    if wide:
        raise refuse(f"The file is not plain text, or was cut short. {_FIX}")
    # A file that mixes the two is taken for UTF-8, so that its first stray byte is refused.
    return "UTF-8" if _SURELY_UTF8.search(data.decode(errors="replace")) else LEGACY_ENCODING


def _misread(before: str, problem: str) -> CallError:
    number = len(re.findall(r"\r\0*\n|\r|\n", before)) + 1
    return refuse(f"Line {number} {problem}. {_FIX}")
