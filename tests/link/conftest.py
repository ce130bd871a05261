import pytest

from tests.link.rig import Rig


@pytest.fixture
async def rig(nursery):
    return Rig(nursery)


@pytest.fixture(params=["owner", "guest"])
async def window(request, rig):
    """A window in each role: every promise of the link holds in both."""
    owner = await rig.window()
    return owner if request.param == "owner" else await rig.window()
