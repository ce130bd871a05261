"""Links, embeds and images. Only a link to a note as a whole may become a reference.

An alias, an anchor or an embed gives its words, and a reference only if the folder has that file,
so that none makes a stub.
"""

import re
from urllib.parse import unquote

from trio_bridge.outlines import spelling
from trio_bridge.outlines.reading import Source

_WEB = re.compile(r"[a-z][a-z0-9+.-]*://|mailto:|www\.", re.IGNORECASE)
_IMAGE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|bmp|avif|heic|tiff?|excalidraw)$", re.IGNORECASE)
_OTHER_MEDIA = re.compile(
    r"\.(?:mp[34]|m4a|wav|ogg|flac|webm|mov|mkv|pdf|canvas|base|docx?|pptx?|xlsx?)$", re.IGNORECASE
)
_PAGE = re.compile(r"\.(?:md|markdown)$", re.IGNORECASE)
# A name that RemNote or a clipboard made up tells the reader nothing.
_MADE_UP = re.compile(r"[\w-]{60}")


class Links:
    """Spells the links of one file. `has_folders` says that `[[a/b]]` means the note b."""

    def __init__(self, source: Source, has_folders: bool) -> None:
        self._find = source.find_document
        self._has_folders = has_folders
        self.media = 0  # How many files were named that stay behind.

    def wikilink(self, inside: str, is_embed: bool) -> str:
        target, _, alias = (part.strip() for part in inside.replace("\\|", "|").partition("|"))
        # The `#` of `[[C#]]` begins no anchor.
        name, *anchors = re.split(r"#(?=[^\s#])", target)
        if _IMAGE.search(name) or _OTHER_MEDIA.search(name):
            return self.image(name, "") if is_embed or not alias else spelling.literal(alias)
        headings = [anchor for anchor in anchors if not anchor.startswith("^")]
        if self._find and name and (document := self._find(name.strip())):
            if alias:
                return _beside(spelling.literal(alias), document)
            return " > ".join([f"[[{document}]]", *map(spelling.literal, headings)])
        title = _PAGE.sub("", name.rpartition("/")[2] if self._has_folders else name).strip()
        if alias or anchors or is_embed or (self._find and not name.startswith("id:")):
            return spelling.literal(alias or " > ".join(filter(None, [title, *headings])))
        return f"[[{title or inside}]]"

    def link(self, words: str, address: str) -> str:
        """`words` are spelled already."""
        if _WEB.match(address):
            return spelling.link(words, address)
        path = unquote(address.partition("#")[0], errors="ignore")
        is_page = path.startswith(("[[", "((")) or _PAGE.search(path)
        if self._find and path and (document := self._find(path.strip("[]"))):
            return _beside(words, document)
        return words if is_page or not path else spelling.link(words, address)

    def image(self, address: str, title: str) -> str:
        title = re.sub(r"(?:^|\|)[0-9x]+$", "", title)
        if re.match(r"https?://", address):
            return spelling.image(address, title)
        self.media += 1
        name = "" if address.startswith("data:") else re.split(r"[/\\]", address)[-1]
        name = " ".join(unquote(name, errors="ignore").replace("\0", "").split())
        kind = "file" if _OTHER_MEDIA.search(name) else "image"
        name = title or ("" if _MADE_UP.search(name) else name)
        return spelling.literal(f"[{kind}: {name}]" if name else f"[{kind}]")


def _beside(words: str, document: str) -> str:
    """A reference shows its target's title, so other words for it go before it."""
    if words.strip().casefold() in ("", document.casefold()):
        return f"[[{document}]]"
    return f"{words} ([[{document}]])"
