"""Everything that differs between plugin versions.

The plugin ignores members that it does not know and still answers with success, so no payload may
be built without asking here first.
"""

import enum
import re
from collections.abc import Sequence
from typing import Any, Self

from attrs import frozen

from trio_bridge.calls import Failure, UnsupportedError, refuse
from trio_bridge.link.protocol import PluginInfo
from trio_bridge.remnote.models import Item, Tag

PluginRequest = tuple[str, dict[str, Any]]
"""An action and its payload."""

NEWEST_KNOWN = (0, 17)


class Feature(enum.Enum):
    """What the plugin can do, with the first minor version that does it."""

    PARENTS = 6, "show a note's parent, or the backs of nested cards"
    RENDERING = 6, "render content itself"
    SEARCH_BY_TAG = 6, "search by tag"
    STRUCTURED_READ = 7, "give the ids of a note's children"
    REPLACE = 8, "replace a note's children"
    MARKDOWN = 9, "make flashcards or nested notes from Markdown"
    TABLES = 11, "read tables"
    VISIBLE_TAGS = 13, "show a note's tags"
    TAG_IDS = 15, "tag by id, or tag a journal entry"
    INSERT = 15, "insert children anywhere but last"
    PAGING = 16, "page through results with a cursor"
    VIEWS = 16, "apply view and ancestorDepth itself"
    TAGGED_NOTES = 16, "list the tagged notes themselves"
    LIST_CHILDREN = 16, "list children page by page"
    MOVE = 16, "move notes"
    DOCUMENTS = 16, "make or unmake documents"
    SCOPED_SEARCH = 17, "search within one note"
    PROPERTIES = 17, "set table properties"
    ID_REFERENCES = 17, "link by [[id:...]]"

    def __init__(self, minor: int, ability: str) -> None:
        self.since = (0, minor)
        self.ability = ability


# The bridge makes up for these, so users miss nothing.
_TRANSLATED = (Feature.RENDERING, Feature.VIEWS)


@frozen
class Dialect:
    """How to speak to one version of the plugin."""

    version: str
    release: tuple[int, int]

    @classmethod
    def of(cls, info: PluginInfo) -> Self:
        if not info.said_hello:
            # The oldest plugins call themselves 1.1.0. Only the missing hello gives them away.
            return cls(info.version, (0, 5))
        numbers = re.search(r"(\d{1,9})\.(\d{1,9})", info.version)
        if numbers is None:
            raise refuse(
                f"The plugin calls its version {info.version!r}, so the bridge cannot tell which "
                "requests it understands. Install the official plugin."
            )
        return cls(info.version, max((0, 6), (int(numbers[1]), int(numbers[2]))))

    def has(self, feature: Feature) -> bool:
        if feature is Feature.STRUCTURED_READ and not self.has(Feature.RENDERING):
            return True  # The oldest plugins always send the tree. Only 0.6 has no way to.
        return self.release >= feature.since

    def require(self, feature: Feature, instead: str = "") -> None:
        if not self.has(feature):
            fix = "Update the plugin in RemNote" + (f", or {instead}" if instead else "")
            message = f"Plugin {self.version} cannot {self._lack(feature)}. {fix}."
            raise UnsupportedError(Failure.REFUSED, message)

    def cannot(self) -> tuple[str, ...]:
        return tuple(self._lack(f) for f in Feature if not self.has(f) and f not in _TRANSLATED)

    def shows_backs(self, any_note: Item) -> bool:
        """Plugin 0.5 does and older ones do not. Only the types that it gives tell them apart."""
        return self.has(Feature.RENDERING) or any_note.rem_type != "unknown"

    def unrendered(self, any_note: Item) -> str:
        """Says what notes may hold that their text, as this plugin gives it, does not show."""
        hidden = ["clozes", "heading marks", "images"]
        if not self.shows_backs(any_note):
            hidden += ["card backs, formatting or references (needs plugin 0.5)"]
        elif self.release < (0, 16):
            hidden += ["which words are references (needs plugin 0.16)"]
        return f"Plugin {self.version} cannot show: {', '.join(hidden)}."

    def without_ids(self) -> str:
        lack = self._lack(Feature.STRUCTURED_READ)
        return f"Some notes have no id here: plugin {self.version} cannot {lack}."

    @staticmethod
    def _lack(feature: Feature) -> str:
        return f"{feature.ability} (needs plugin {feature.since[0]}.{feature.since[1]})"

    def content(self, mode: str) -> dict[str, Any]:
        """The members that ask a search or a read for content in this mode."""
        if self.has(Feature.VIEWS):
            return {"contentMode": mode}
        return {"includeContent": mode if self.has(Feature.RENDERING) else mode != "none"}

    def tagged(self, tag: Tag) -> dict[str, Any]:
        """The member that names the tag in `search_by_tag`."""
        return {"tagRemId": tag.tag_rem_id} if self.has(Feature.TAG_IDS) else {"tag": tag.name}

    def tags(self, tags: Sequence[Tag]) -> dict[str, Any]:
        """The members that tag a new note."""
        member = "tagRemIds" if self.has(Feature.TAG_IDS) else "tags"
        return {member: self._tag_keys(tags)} if tags else {}

    def retag(self, rem_id: str, add: Sequence[Tag], remove: Sequence[Tag]) -> PluginRequest:
        if self.has(Feature.TAG_IDS):
            action, members = "update_tags", {"addTagRemIds": add, "removeTagRemIds": remove}
        else:
            action, members = "update_note", {"addTags": add, "removeTags": remove}
        lists = {member: self._tag_keys(tags) for member, tags in members.items() if tags}
        return action, {"remId": rem_id, **lists}

    def _tag_keys(self, tags: Sequence[Tag]) -> list[str | None]:
        by_id = self.has(Feature.TAG_IDS)
        return list(dict.fromkeys(tag.tag_rem_id if by_id else tag.name for tag in tags))

    def insert(
        self, parent_id: str, content: str, position: str = "last", sibling_id: str | None = None
    ) -> PluginRequest:
        if position == "last" and not self.has(Feature.INSERT):
            return "update_note", {"remId": parent_id, "appendContent": content}
        self.require(Feature.INSERT, 'use position "last"')
        payload = {"parentRemId": parent_id, "content": content, "position": position}
        return "insert_children", payload | ({"siblingRemId": sibling_id} if sibling_id else {})

    def replace(self, parent_id: str, content: str) -> PluginRequest:
        self.require(Feature.REPLACE)
        if self.has(Feature.INSERT):
            return "replace_children", {"parentRemId": parent_id, "content": content}
        return "update_note", {"remId": parent_id, "replaceContent": content}
