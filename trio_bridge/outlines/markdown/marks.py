"""The marks by which each dialect is known. It loads no parser, so choosing a format is quick."""

import re
from collections.abc import Iterable

from trio_bridge.calls import CallError
from trio_bridge.outlines.markdown.front_matter import front_matter, setting

DECK_TAG = re.compile(r"(?<!\S)#flashcards?(/[\w/-]+)?(?![\w-])", re.IGNORECASE)
HIDDEN_PROPERTY = re.compile(
    r"(?:id|collapsed|heading|background-color|created-at|updated-at|template-including-parent"
    r"|ls-type|(?:card-|query-|hl-|logseq\.)[\w.-]+)::(?: |$)"
)
NO_NOTE = re.compile(
    r"-{3,}+ ?Portal ?-{3}|-- Avoided infinite recursion --"
    r"|\[(?:Status|Aliases|Size|Color)\]\(\) *+(?:$|[;>―→↔↓])|\[\w++\]\(\);-"
)

_CODE = re.compile(r"^[ \t>]*+(?:- )?(```|~~~).*?^[ \t>]*+\1|`[^`\n]+`", re.MULTILINE | re.DOTALL)
_LINE = r"^[ \t]*+(?:- )?"
_LOGSEQ = re.compile(
    rf"{_LINE}(?:id:: [0-9a-f-]{{36}}|collapsed:: true|card-[a-z-]+:: |logseq\.[\w.-]+:: "
    r"|:LOGBOOK:|#\+BEGIN_)|\{\{(?:cloze|embed|query) |\(\([0-9a-f-]{36}\)\)"
    # Any other key may be the front of a concept's card.
    r"|\A(?=(?:[\w-]+:: .*\n)*?(?:title|alias|tags|type|public|icon|filters):: )"
    r"(?:[\w-]+:: .*\n)++\s*+- |^\t*+- .*(?:#card|\[\[card\]\])\s*?\n(?:\t*+  .*\n)*+\t+- ",
    re.MULTILINE,
)
_REMNOTE = re.compile(
    rf"{_LINE}(?:{NO_NOTE.pattern})|\]\(local://|^ *+- .*↓ \n {{4,}}+- ",
    re.MULTILINE,
)
_OBSIDIAN = re.compile(
    r"<!--SR:|%%[^\s%][^%\n]*+%%|%% [^%\n]*? %%[ \t]*$|^%%[ \t]*$"
    r"|!\[\[|\[\[[^\[\]\n/|#]*+(?:\||#[^\s\]])"
    r"|(?<!\S)\^(?=[a-z-]*+[0-9])(?![0-9]{1,5}$)[a-z0-9-]{4,}+[ \t]*$"
    r"|(?<![\w=])==[^\s=][^=\n]*+(?<!\s)==(?![\w=])|^(?:aliases|cssclass(?:es)?):",
    re.MULTILINE,
)
_BAR_CARD = re.compile(r"^ *+- [^―\n]++―", re.MULTILINE)
_ARROW_CARD = re.compile(
    r"^(?:[ \t]*+- | {4}|\t)[^→↔―↓\n]++(?:(?<=\S)[→↔―]|[→↔―]\S|(?<= )↓ *+\r?\n[ \t])"
    r"|^ *+- [^>;`$\n]++(?<=\S)(?:>>|;;)[^\s>;]"
    # With neither bullet nor indent, one line may be prose.
    r"|(?:^[^→↔\n]++(?<=\S)[→↔]\S[^\n]*+\n*+){2}",
    re.MULTILINE,
)
_HOSTED_IMAGE = "![](https://remnote-user-data"


def dialect_of(text: str) -> str | None:
    """The dialect whose own marks the text has, outside its code."""
    lines = text.lstrip("\ufeff").splitlines() or [""]
    text = "\n".join(lines)
    if _REMNOTE.search(text) or (len(_BAR_CARD.findall(text)) > 1 and _is_bulleted(lines)):
        return "remnote"
    text = _CODE.sub("code", text)
    try:
        settings = front_matter(lines)
    except CallError:
        settings = []  # The reader will say what is wrong.
    if has_flashcards(settings, [text]):
        return "obsidian"
    if _LOGSEQ.search(text):
        return "logseq"
    if _OBSIDIAN.search(text):
        return "obsidian"
    # People paste RemNote's images into notes of every kind.
    return "remnote" if _HOSTED_IMAGE in text and _is_bulleted(lines) else None


def has_arrow_cards(text: str) -> bool:
    """Whether some line looks like a card in RemNote's export. Any text may use an arrow."""
    return bool(_ARROW_CARD.search(text))


def has_flashcards(settings: list[str], texts: Iterable[str]) -> bool:
    tags = (
        f"#{tag.lstrip('#')}" for tags in setting(settings, "tags", "tag") for tag in tags.split()
    )
    return any(map(DECK_TAG.search, tags)) or any(map(DECK_TAG.search, texts))


def has_untagged_cards(texts: list[str]) -> bool:
    """Whether these lines would be cards in a file of flashcards. One `std::map` is no sign."""
    unspaced = [text for text in texts if "::" in text and re.search(r"\S::[^\s]", text)]
    return "?" in texts or any("?::" in text for text in texts) or 2 * len(unspaced) > len(texts)


def has_schedules(lines: Iterable[str]) -> bool:
    """A folder can stand for the tag, but a card that was reviewed shows what it is."""
    return any("<!--SR:" in line for line in lines)


def _is_bulleted(lines: list[str]) -> bool:
    """Japanese prose uses the same bar as a dash, but an export begins with a bullet."""
    return next(line for line in lines if line.strip()).startswith("- ")
