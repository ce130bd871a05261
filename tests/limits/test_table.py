"""docs/limits.md gives every limit, at the value that the code has."""

import importlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Each value is a link to a source file, whose title is the constant's name.
LINK = re.compile(r'\[([\d,]+) ?(\w*)\]\(\.\./(trio_bridge/[\w/]+\.py) "(\w+)"\)')
UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "minutes": 60, "days": 86_400}
UNITS |= dict.fromkeys(["", "s", "bytes", "characters", "lines", "levels"], 1)
THE_PLUGINS_OWN = "trio_bridge/testing/model/"


def documented():
    links = LINK.findall((ROOT / "docs/limits.md").read_text(encoding="utf-8"))
    return {(path, name): int(n.replace(",", "")) * UNITS[unit] for n, unit, path, name in links}


def value_of(path, name):
    return getattr(importlib.import_module(path.removesuffix(".py").replace("/", ".")), name, None)


def test_each_value_in_the_table_is_that_of_its_constant():
    assert documented() == {constant: value_of(*constant) for constant in documented()}


def test_each_public_maximum_has_a_row():
    maxima = {
        (file.relative_to(ROOT).as_posix(), name)
        for file in (ROOT / "trio_bridge").rglob("*.py")
        for name in re.findall(r"^(MAX_\w+) = ", file.read_text(encoding="utf-8"), re.MULTILINE)
    }
    missing = maxima - documented().keys()
    assert maxima
    assert not [(path, name) for path, name in missing if not path.startswith(THE_PLUGINS_OWN)]
