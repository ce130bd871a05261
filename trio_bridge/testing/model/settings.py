"""What the user can set in the plugin's panel."""

import re
from collections.abc import Mapping
from typing import Any

import attrs

from .versions import Version


@attrs.define(kw_only=True)
class PluginSettings:
    """The plugin's settings. A version that lacks one ignores it."""

    accept_write_operations: bool = True
    accept_replace_operation: bool = False
    auto_tag_enabled: bool = True
    auto_tag: str = ""
    auto_tag_rem_id: str = ""
    default_parent_id: str = ""
    journal_prefix: str = ""
    journal_timestamp: bool = True

    @classmethod
    def defaults(cls, version: Version) -> "PluginSettings":
        return cls(
            auto_tag="MCP" if version.minor <= 7 else "",
            journal_prefix="[Claude]" if version.minor <= 4 else "",
        )

    def overridden(self, changes: Mapping[str, Any]) -> "PluginSettings":
        """A copy with `changes`, named as here or as the plugin names them (`autoTagRemId`)."""
        known = attrs.fields_dict(PluginSettings)
        fields = {}
        for name, value in changes.items():
            field = re.sub("(?=[A-Z])", "_", name).lower()
            if field not in known:
                raise ValueError(f"Unknown plugin setting {name!r}. Use: {', '.join(known)}.")
            fields[field] = value
        return attrs.evolve(self, **fields)
