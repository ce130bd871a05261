"""Nothing new can go round the confinement unnoticed."""

import re

import attrs

from tests.support.project import ROOT
from trio_bridge.remnote.changes import Change
from trio_bridge.remnote.confinement.change_rules import RULES, needs_of
from trio_bridge.remnote.confinement.notebook import ConfinedNotebook
from trio_bridge.remnote.notebook import Notebook


def test_every_kind_of_change_has_a_rule():
    kinds = {kind.__name__ for kind in Change.__subclasses__() if "trio_bridge" in kind.__module__}
    assert kinds == {kind.__name__ for kind in RULES}


def test_a_change_without_a_rule_needs_a_place_that_is_never_inside():
    @attrs.frozen
    class Novel(Change):
        touches = frozenset()

    assert None in needs_of(Novel()).inside


def test_every_method_of_the_seam_has_a_rule_and_none_is_forwarded_unasked():
    methods = {name for name, member in vars(Notebook).items() if callable(member)}
    assert {name for name in methods if name[0] != "_"} <= vars(ConfinedNotebook).keys()
    assert ConfinedNotebook.__bases__ == (object,)
    assert not hasattr(ConfinedNotebook, "__getattr__")


def test_only_the_runner_opens_a_session_that_is_not_confined():
    opens = re.compile(r"(?:\brunner\.|runner import [^\n]*|^ +)open_session\b|\bSession\(", re.M)
    files = (file for file in (ROOT / "trio_bridge").rglob("*.py") if "kagi" not in file.parts)
    found = [file.name for file in files if opens.search(file.read_text(encoding="utf-8"))]
    assert found == ["runner.py"]
