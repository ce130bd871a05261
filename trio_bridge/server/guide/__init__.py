"""What a model is told about the tools: the Markdown files beside this one.

A server may list only some tools, and its advice must name no others. So a line that names a tool
which is not listed is left out, and a heading that does so takes its section with it. A comment
sets a condition without showing: `<!-- with remnote_import -->`, `<!-- without remnote_import -->`.
"""

import re
from collections.abc import Set
from importlib.resources import files

# Claude Code cuts a server's instructions soon after this.
INSTRUCTIONS_LENGTH = 2000

_TOOL = re.compile(r"\b(?:remnote|kagi)_[a-z_]+")
_WITHOUT = re.compile(r"<!-- without (\w+) -->")
_COMMENT = re.compile(r" *<!--.*?-->")


def instructions(offered: Set[str]) -> str:
    """What every client gets on connecting."""
    return _fit("instructions.md", offered)


def playbook(offered: Set[str]) -> str:
    """The longer guide, for a model that asks."""
    return _fit("playbook.md", offered)


def tools_named(text: str) -> set[str]:
    return set(_TOOL.findall(text))


def _fit(name: str, offered: Set[str]) -> str:
    kept = []
    in_section = True
    for line in files(__name__).joinpath(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            in_section = _applies(line, offered)
        if in_section and _applies(line, offered):
            kept.append(_COMMENT.sub("", line))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip() + "\n"


def _applies(line: str, offered: Set[str]) -> bool:
    needed = tools_named(_WITHOUT.sub("", line))
    return needed <= offered and offered.isdisjoint(_WITHOUT.findall(line))
