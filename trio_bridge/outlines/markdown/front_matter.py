"""The settings at the top of a file, which are no notes."""

import re

from trio_bridge.outlines.reading import unclear

_KEY = re.compile(r"""["']?(\w[^:=]*+)(?:::?(?:\s|$)|= )""")
_PROPERTY = re.compile(r"[\w.-]+::(?: |$)")


def front_matter(lines: list[str]) -> list[str]:
    """The lines of YAML, JSON or TOML that begin the file, with the two that fence them."""
    start = next((i for i, line in enumerate(lines) if line.strip()), 0)
    if (fence := lines[start].strip()) not in ("---", "+++"):
        return []
    ends = (i for i in range(start + 1, len(lines)) if lines[i].rstrip() in (fence, "..."))
    end = next(ends, None)
    inside = [line for line in lines[start + 1 : end] if line.strip() and line[0] != "#"]
    if not inside or not (inside[0][0] == "{" or _KEY.match(inside[0].lstrip())):
        return []
    # After a mere rule come an empty line and a sentence.
    if not lines[start + 1].strip() and not inside[0][0].islower():
        return []
    if end is None or not all(line[0] in " \t-[]{}" or re.search("[:=]", line) for line in inside):
        raise unclear(
            start + 1,
            f"seems to open front matter, but no {fence} ends it before the notes begin. "
            "Close it, or remove this line.",
        )
    return lines[: end + 1]


def page_properties(lines: list[str]) -> list[str]:
    """Logseq's `key:: value` lines before the first block."""
    others = (i for i, line in enumerate(lines) if not _PROPERTY.match(line))
    return lines[: next(others, len(lines))]


def setting(lines: list[str], *names: str) -> list[str]:
    """The values of a setting, whether they are listed on its line or under it."""
    values: list[str] = []
    is_wanted = False
    for line in map(str.strip, lines):
        if not line.startswith("- ") and (key := _KEY.match(line.lstrip("{ "))):
            is_wanted = key[1].strip("\"' ").lower() in names
            line = line.lstrip("{ ")[key.end() :]
        if is_wanted:
            values += (value.strip("-+[]{}\"' ") for value in line.split(","))
    return [value for value in values if value]
