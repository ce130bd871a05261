"""Everything that differs between plugin versions.

The plugin ignores members that it does not know and still answers with success, so no payload may
be built without asking here first.

    A   up to 0.5      sends no hello, and may call itself 1.1.0; stores text literally
    B   0.6 to 0.8     renders content, and shows parents
    C   0.9 to 0.14    reads Markdown and makes cards
    D   0.15           tags by id; `update_note` changes the title only
    E   0.16 to 0.18   cursors, moves and documents; later versions are spoken to as 0.18

Results have dialect E's shape everywhere, less what the plugin cannot show: a tag has no id before
0.15, and `remType` is `unknown` where dialect A gives none.
"""

import re
from collections.abc import Sequence
from typing import Any, Self

from attrs import frozen

from trio_bridge.calls import Failure, UnsupportedError, refuse
from trio_bridge.link.protocol import PluginInfo
from trio_bridge.remnote.abilities import Ability, Feature
from trio_bridge.remnote.changes import Spot
from trio_bridge.remnote.journal.steps import Attempt, Kind
from trio_bridge.remnote.models import Extra, Item, Tag, View

PluginRequest = tuple[str, dict[str, Any]]
"""An action and its payload."""

NEWEST_KNOWN = (0, 18)


# The first minor version that has each ability.
_SINCE = {
    Ability.PARENTS: 6,
    Ability.SEARCH_BY_TAG: 6,
    Ability.CHILD_IDS: 7,
    Ability.REPLACE: 8,
    Ability.MARKDOWN: 9,
    Ability.TABLES: 11,
    Ability.VISIBLE_TAGS: 13,
    Ability.TAG_IDS: 15,
    Ability.INSERT: 15,
    Ability.PAGING: 16,
    Ability.TAGGED_NOTES: 16,
    Ability.LIST_CHILDREN: 16,
    Ability.MOVE: 16,
    Ability.DOCUMENTS: 16,
    Ability.SCOPED_SEARCH: 17,
    Ability.PROPERTIES: 17,
    Ability.ID_REFERENCES: 17,
    Ability.ALIASES: 18,
    Ability.LINKS: 16,
}

_ONLY_BUNDLED = (
    "delete a note, except by replacing all of its parent's children",
    "change the back or the direction of a card",
    "move a note to the top level",
    "list the top-level notes, or all tags",
    "show reviews, the open note, or when a note changed",
    "show clozes or heading marks",
)

_CAVEATS = {
    Ability.PARENTS: "Plugin {version} shows paths only with within",
    Ability.CHILD_IDS: "Some notes have no id here: plugin {version} cannot {lack}",
    Ability.VISIBLE_TAGS: "No tag change can be undone: before 0.13 the plugin does not show tags",
    Ability.INSERT: "Plugin {version} can only append (0.15 inserts), so new lines go after the "
    "existing ones",
}

_CANNOT_DELETE = "The plugin cannot delete the notes that this entry added."
_FOR_GOOD = {
    Kind.TITLE: "The old title was not kept.",
    Kind.PROPERTY: "The old value of the property was not kept, and the note stays in the table.",
    Kind.ALIASES: "To take aliases back, give addAliases or removeAliases to remnote_update_note.",
    Kind.LINES: _CANNOT_DELETE,
    Kind.NOTE: _CANNOT_DELETE,
    Kind.NEW_TAG: "The plugin cannot delete the tags that this entry made.",
    Kind.REPLACEMENT: "The old children were not kept, and the plugin cannot delete the new ones.",
}
_TAGS_UNSEEN = "Before 0.13 the plugin does not show tags, so what really changed is not known."

# The plugin has no way to escape these.
_INLINE_MARKUP = re.compile(r"\[\[.+\]\]|\{\{.+\}\}|\[.+\]\(.+\)|`.+`|\*[^\s*].*\*")


@frozen
class Dialect:
    """The `Abilities` of one version of the plugin, and how to speak to it."""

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

    @property
    def renders(self) -> bool:
        """Whether the plugin renders content itself. For older ones the bridge does."""
        return self.release >= (0, 6)

    @property
    def has_views(self) -> bool:
        """Whether the plugin applies view and ancestorDepth. For older ones the bridge does."""
        return self.release >= (0, 16)

    @property
    def is_known(self) -> bool:
        return self.release <= NEWEST_KNOWN

    def has(self, ability: Ability) -> bool:
        if ability is Ability.CHILD_IDS and not self.renders:
            return True  # The oldest plugins always send the tree. Only 0.6 has no way to.
        return self.release >= (0, _SINCE[ability])

    def offers(self, feature: Feature) -> bool:
        return False

    def require(self, ability: Ability, instead: str = "") -> None:
        if not self.has(ability):
            fix = "Update the plugin in RemNote" + (f", or {instead}" if instead else "")
            message = f"Plugin {self.version} cannot {_lack(ability)}. {fix}."
            raise UnsupportedError(Failure.REFUSED, message)

    def cannot(self) -> tuple[str, ...]:
        return tuple(_lack(ability) for ability in Ability if not self.has(ability))

    def never(self) -> tuple[str, ...]:
        *lacks, last = _ONLY_BUNDLED
        return (
            *(f"{lack} (needs the bundled plugin)" for lack in lacks),
            f"{last} (needs the bundled plugin: run `trio-bridge plugin on`)",
            "make a table or a column (no plugin can)",
        )

    def problem(self) -> str | None:
        if self.is_known:
            return None
        known = ".".join(map(str, NEWEST_KNOWN))
        return f"This plugin is newer than any that the bridge knows. It is spoken to as {known}."

    def caveat(self, ability: Ability) -> str:
        words = _CAVEATS.get(ability, "Plugin {version} cannot {lack}")
        return words.format(version=self.version, lack=_lack(ability))

    def hides_backs(self, any_note: Item) -> str | None:
        """Plugin 0.5 shows them and older ones do not. Only the types that it gives tell which."""
        if self.renders or any_note.rem_type != "unknown":
            return None
        return f"Plugin {self.version} cannot show card backs (needs plugin 0.5)"

    def unrendered(self, any_note: Item, extras: Extra) -> str:
        hidden = ["clozes", "heading marks", "images"]
        if self.hides_backs(any_note):
            hidden += ["card backs, formatting or references (needs plugin 0.5)"]
        elif self.release < (0, 16):
            hidden += ["which words are references (needs plugin 0.16)"]
        return f"Plugin {self.version} cannot show: {', '.join(hidden)}."

    def tag_name_problem(self, name: str) -> str | None:
        if not (self.has(Ability.TAG_IDS) and _INLINE_MARKUP.search(name)):
            return None
        return (
            f"There is no tag {name!r}, and RemNote would read that name as markup if it were "
            "made. Use a plain name."
        )

    def why_irreversible(self, attempt: Attempt) -> str | None:
        if attempt.kind is Kind.TAGS and attempt.undo is None:
            return _TAGS_UNSEEN
        return _FOR_GOOD.get(attempt.kind)

    def content(self, mode: str) -> dict[str, Any]:
        """The members that ask a search or a read for content in this mode."""
        if self.has_views:
            return {"contentMode": mode}
        return {"includeContent": mode if self.renders else mode != "none"}

    def view(self, view: View) -> dict[str, Any]:
        """The members that ask a search or a read for this view."""
        members = self.content(view.mode) | {"depth": view.depth}
        if view.ancestor_depth:
            self.require(Ability.PARENTS, "leave out ancestorDepth")
        if view.mode != "none":
            # The plugin cuts at childLimit silently. One child more shows whether it would have.
            members |= {"childLimit": view.child_limit + 1, "maxContentLength": view.max_length}
        if self.has_views and view.ancestor_depth:
            members["ancestorDepth"] = view.ancestor_depth
        return members

    def tagged(self, tag: Tag) -> dict[str, Any]:
        """The member that names the tag in `search_by_tag`."""
        return {"tagRemId": tag.tag_rem_id} if self.has(Ability.TAG_IDS) else {"tag": tag.name}

    def tags(self, tags: Sequence[Tag]) -> dict[str, Any]:
        """The members that tag a new note."""
        member = "tagRemIds" if self.has(Ability.TAG_IDS) else "tags"
        return {member: self._tag_keys(tags)} if tags else {}

    def retag(self, rem_id: str, add: Sequence[Tag], remove: Sequence[Tag]) -> PluginRequest:
        if self.has(Ability.TAG_IDS):
            action, members = "update_tags", {"addTagRemIds": add, "removeTagRemIds": remove}
        else:
            action, members = "update_note", {"addTags": add, "removeTags": remove}
        lists = {member: self._tag_keys(tags) for member, tags in members.items() if tags}
        return action, {"remId": rem_id, **lists}

    def _tag_keys(self, tags: Sequence[Tag]) -> list[str | None]:
        by_id = self.has(Ability.TAG_IDS)
        return list(dict.fromkeys(tag.tag_rem_id if by_id else tag.name for tag in tags))

    def insert(self, spot: Spot, content: str) -> PluginRequest:
        if spot.position == "last" and not self.has(Ability.INSERT):
            return "update_note", {"remId": spot.parent, "appendContent": content}
        self.require(Ability.INSERT, 'use position "last"')
        payload = {"parentRemId": spot.parent, "content": content, "position": spot.position}
        return "insert_children", payload | ({"siblingRemId": spot.sibling} if spot.sibling else {})

    def replace(self, parent_id: str, content: str) -> PluginRequest:
        self.require(Ability.REPLACE)
        if self.has(Ability.INSERT):
            return "replace_children", {"parentRemId": parent_id, "content": content}
        return "update_note", {"remId": parent_id, "replaceContent": content}


def _lack(ability: Ability) -> str:
    return f"{ability.value} (needs plugin 0.{_SINCE[ability]})"
