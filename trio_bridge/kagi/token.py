"""Finding the session token or API key, in whatever form it was saved, and keeping it secret.

The token is read at each call, so a new file needs no restart. The whole Session Link, the bare
token and `kagi_session=TOKEN` all work, with or without quotes, in UTF-8 or UTF-16.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from attrs import field, frozen

from trio_bridge.calls import CallError, Failure, refuse
from trio_bridge.files import read_ascii

VARIABLE = "KAGI_SESSION_TOKEN"
KEY_VARIABLE = "KAGI_API_KEY"
FILE_NAME = ".kagi_session_token"
MAX_SAVED_LENGTH = 4096

HOW_TO_SET = (
    "Copy the Session Link from https://kagi.com/settings/user_details, and put it in "
    f"{VARIABLE} or save it as ~/{FILE_NAME}."
)
HOW_TO_SET_KEY = f"Copy a key from https://kagi.com/api into {KEY_VARIABLE}, and restart."

_PADDING = " \t\r\n\xa0\ufeff\u200b"
_QUOTES = "\"'`“”‘’<>"
_LABEL = re.compile(rf"\A(?:kagi_session|(?:export +)?{VARIABLE})=")
_SCHEME = re.compile(r"\A(?:Bearer|Bot) +")
_PARAMETER = re.compile(r"(?:\A|[?&])token=([^&#]*)")
_LINK = re.compile(r"://|\A[^&]*\?|\A(?:www\.)?kagi\.com(?:/|\Z)", re.IGNORECASE)
_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]+")
# Part of a token is hidden on its own when it is too long to turn up by chance.
_SECRET_PART_LENGTH = 16


@frozen
class Token:
    value: str = field(repr=False)
    source: str

    @property
    def is_api_key(self) -> bool:
        return self.source == KEY_VARIABLE

    def hide(self, text: str) -> str:
        """Take the token out of text that we did not write. Do so before cutting that text."""
        parts = [part for part in self.value.split(".") if len(part) >= _SECRET_PART_LENGTH]
        pattern = "|".join("".join(map(_spellings, secret)) for secret in [self.value, *parts])
        return re.sub(pattern, "[hidden]", text, flags=re.IGNORECASE)


def _spellings(character: str) -> str:
    """Match a character bare or, if it is punctuation, as Markdown, URLs and HTML escape it."""
    if character.isalnum():
        return character
    code = ord(character)
    return rf"(?:\\?{re.escape(character)}|%(?:25)?{code:02x}|&#{code};|&#x{code:x};)"


class MissingTokenError(CallError):
    """No token is set, as opposed to one that is set wrongly."""


def find_token(environ: Mapping[str, str] = os.environ) -> Token:
    """Read the token without making a request. The `CallError` never quotes what was read.

    The API's key costs money, so it is taken only where there is no session token, good or bad.
    """
    source, saved = VARIABLE, environ.get(VARIABLE, "")
    try:
        if not saved.strip(_PADDING):
            source = f"~/{FILE_NAME}"
            saved = _read(Path(os.path.expanduser(source)))
        return Token(parse_token(saved), source)
    except FileNotFoundError:
        if key := environ.get(KEY_VARIABLE, "").strip(_PADDING + _QUOTES):
            return _api_key(key)
        message = (
            f"No Kagi session token was found. {HOW_TO_SET} "
            f"Or put a key for Kagi's API, which costs money, in {KEY_VARIABLE}."
        )
        raise MissingTokenError(Failure.REFUSED, message) from None
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    except ValueError as error:
        problem = str(error)
    raise refuse(f"No usable Kagi session token: {source} {problem}. {HOW_TO_SET}")


def is_set_up() -> bool:
    """Whether the user has given a token or a key, good or bad."""
    try:
        find_token()
    except CallError as error:
        return not isinstance(error, MissingTokenError)
    return True


def _api_key(text: str) -> Token:
    key = _SCHEME.sub("", text)
    if len(key) > MAX_SAVED_LENGTH or not _TOKEN.fullmatch(key):
        raise refuse(f"{KEY_VARIABLE} holds something other than a key. {HOW_TO_SET_KEY}") from None
    return Token(key, KEY_VARIABLE)


def parse_token(saved: str) -> str:
    """The token within a bare value, a cookie or a Session Link. Else `ValueError` says why not."""
    if len(saved) > MAX_SAVED_LENGTH:
        raise ValueError("is too long to be a Session Link")
    text = _LABEL.sub("", saved.strip(_PADDING + _QUOTES)).strip(_QUOTES)
    if not text:
        raise ValueError("is empty")
    if " " in text or ";" in text or not text.isprintable():
        raise ValueError("holds a space, a semicolon, a control character or a second line")
    parameter = _PARAMETER.search(text)
    if parameter and parameter[1]:
        token = unquote(parameter[1])
    elif parameter or _LINK.search(text):
        raise ValueError("holds a link with no token in it")
    else:
        token = unquote(text.partition("&")[0])
    if not _TOKEN.fullmatch(token):
        raise ValueError("holds characters that no token has")
    return token


def _read(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise ValueError("is not a file")
    # Enough to be over the limit in any encoding.
    return read_ascii(path, 4 * (MAX_SAVED_LENGTH + 2))
