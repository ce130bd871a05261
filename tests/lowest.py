"""`make test-lowest` runs this first: a bound that the resolver had to pass over is not tested."""

from importlib.metadata import version

import pytest
from packaging.version import Version

from tests.support.project import requirements

EVERYWHERE = [each for each in requirements("test", "dev") if each.marker is None]


@pytest.mark.parametrize("requirement", EVERYWHERE, ids=str)
def test_the_lower_bound_itself_is_installed(requirement):
    [bound] = [each.version for each in requirement.specifier if each.operator == ">="]
    assert Version(version(requirement.name)) == Version(bound)
