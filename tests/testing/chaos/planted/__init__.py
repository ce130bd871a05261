"""Mistakes that can be patched into the bridge, each with the invariant that must catch it."""

from tests.testing.chaos.planted import bundled, link, writes
from tests.testing.chaos.planted.planting import BUGS

__all__ = ["BUGS", "bundled", "link", "writes"]
