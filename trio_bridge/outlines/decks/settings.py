"""The `#key:value` lines that begin Anki's text files."""

import re

from attrs import Factory, define

from trio_bridge.outlines.reading import unclear

ROLES = ("guid", "notetype", "deck", "tags")

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|", "colon": ":"}
_SETTING = re.compile(
    rf'("?)#(separator|html|columns|(?:{"|".join(ROLES)})(?: column)?|if matches|match scope):(.*)',
    re.IGNORECASE,
)
_HEAD_LINES = 50


@define
class Settings:
    lines: int = 0  # How many lines lead up to the last setting.
    title: list[int] = Factory(list)  # Those among them that are something else.
    separator: str = ""
    html: bool | None = None
    columns: str = ""
    places: dict[str, int] = Factory(dict)  # A role's column, from 0.
    values: dict[str, str] = Factory(dict)  # A role's value for the whole file.


def read_settings(text: str) -> tuple[Settings, str]:
    """Also the text with those lines emptied, so that the others keep their numbers."""
    lines = re.split(r"\r\n?|\n", text, maxsplit=_HEAD_LINES)
    settings = Settings()
    others: list[int] = []
    for number, line in enumerate(lines[:_HEAD_LINES], 1):
        if found := _SETTING.match(line):
            value = found[3].rstrip(",;\t ").removesuffix('"') if found[1] else found[3]
            _set(settings, number, found[2].lower(), value)
            settings.lines, settings.title = number, others.copy()
        elif line.strip(",;\t ") and not line.startswith("#"):
            if settings.lines or len(others) == 3:
                break
            others.append(number)
    return settings, "\n" * settings.lines + "\n".join(lines[settings.lines :])


def _set(settings: Settings, number: int, key: str, written: str) -> None:
    value = written.rstrip(",;\t ").strip()  # A spreadsheet pads the line to its other rows.
    if key == "separator":
        separator = _SEPARATORS.get(value.lower(), value or written.strip(" ")[:1] or written[:1])
        settings.separator = "\t" if separator == r"\t" else separator
        if settings.separator not in _SEPARATORS.values():
            raise unclear(number, f"names no separator. Write one of: {', '.join(_SEPARATORS)}.")
    elif key == "html":
        if value.lower() not in ("true", "false"):
            raise unclear(number, "must be #html:true or #html:false.")
        settings.html = value.lower() == "true"
    elif key == "columns":
        settings.columns = written
    elif key.endswith(" column"):
        if not re.fullmatch(r"[1-9][0-9]{0,3}", value):
            raise unclear(number, f"must give a column's number, from 1, as in #{key}:3.")
        settings.places[key.split()[0]] = int(value) - 1
    else:
        settings.values[key] = value
