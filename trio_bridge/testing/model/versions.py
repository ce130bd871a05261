"""The plugin's releases, and what sets each apart."""

import re

import attrs

OLDEST = 3
NEWEST = 18

#: One release for each change in behaviour, oldest first. Seeds draw from this, so adding to it
#: would change every seeded run: 0.18 is to be had by name only.
VERSIONS = (
    "original",
    "0.4.2",
    "0.5.0",
    "0.6.0",
    "0.7.0",
    "0.8.0",
    "0.9.0",
    "0.11.0",
    "0.13.0",
    "0.14.0",
    "0.15.0",
    "0.16.0",
    "0.17.0",
)

# The first releases called themselves this, which sorts after every later one.
_FIRST_CLAIM = "1.1.0"
_ALIASES = {"original": "0.3.0", _FIRST_CLAIM: "0.3.0", "head": "0.17.0"}
_NUMBERED = re.compile(r"v?0\.(\d{1,2})(?:\.(\d{1,3}))?", re.ASCII)
_DIALECTS = (("E", 16), ("D", 15), ("C", 9), ("B", 6), ("A", OLDEST))


@attrs.frozen
class Version:
    """A release. Every difference in behaviour has a name here, and the model asks by name."""

    name: str
    minor: int
    reported: str

    @classmethod
    def parse(cls, name: str) -> "Version":
        match = _NUMBERED.fullmatch(_ALIASES.get(name, name)) if isinstance(name, str) else None
        if not match or not OLDEST <= int(match[1]) <= NEWEST:
            raise ValueError(
                f"Unknown plugin version {name!r}. Give one from 0.{OLDEST} to 0.{NEWEST} "
                "(such as '0.14.0'), 'original' or 'head'."
            )
        minor, patch = int(match[1]), int(match[2] or 0)
        return cls(name, minor, _FIRST_CLAIM if minor == OLDEST else f"0.{minor}.{patch}")

    @property
    def dialect(self) -> str:
        return next(letter for letter, since in _DIALECTS if self.minor >= since)

    @property
    def classifies(self) -> bool:
        """Shows types, card backs, formatting and references, and regroups results by type."""
        return self.minor >= 5

    @property
    def says_hello(self) -> bool:
        return self.minor >= 6

    @property
    def renders_content(self) -> bool:
        """Answers with items that have a headline, and content in a chosen mode."""
        return self.minor >= 6

    @property
    def reads_structured(self) -> bool:
        return self.minor >= 7

    @property
    def gates_writes(self) -> bool:
        """Has the two settings that accept writes, and can replace a note's children."""
        return self.minor >= 8

    @property
    def imports_markdown(self) -> bool:
        return self.minor >= 9

    @property
    def shows_tags(self) -> bool:
        return self.minor >= 13

    @property
    def tags_by_id(self) -> bool:
        return self.minor >= 15

    @property
    def checks_types(self) -> bool:
        return self.minor >= 15

    @property
    def pages(self) -> bool:
        """Takes `cursor`, `view`, `ancestorDepth` and `contentMode`."""
        return self.minor >= 16

    @property
    def marks_references(self) -> bool:
        return self.minor >= 16

    @property
    def sets_documents(self) -> bool:
        """Makes documents, and calls a concept that is also a document a document."""
        return self.minor >= 16

    @property
    def scopes_search(self) -> bool:
        return self.minor >= 17

    @property
    def references_by_id(self) -> bool:
        return self.minor >= 17

    @property
    def spares_metadata(self) -> bool:
        """Whether replacing a note's children leaves its aliases and cells."""
        return self.minor >= 18

    @property
    def writes_aliases(self) -> bool:
        return self.minor >= 18
