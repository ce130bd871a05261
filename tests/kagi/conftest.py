import logging
import os
import traceback

import pytest
import trio

from tests.kagi.stand_in import open_stand_in
from tests.kagi.synthetic import TOKEN
from trio_bridge.calls import CallError
from trio_bridge.kagi.client import Kagi


@pytest.fixture(autouse=True)
def home(private_state, tmp_path, monkeypatch):
    """A home for this test alone, since tests save tokens in it, and none of the user's proxies."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return tmp_path


@pytest.fixture
async def site(home, monkeypatch, caplog):
    """Kagi's stand-in. Every test that uses it also fails if the token reaches a debug log."""
    caplog.set_level(logging.DEBUG)
    async with open_stand_in() as stand_in:
        monkeypatch.setenv("KAGI_BASE_URL", stand_in.url)
        monkeypatch.setenv("KAGI_SESSION_TOKEN", TOKEN)
        yield stand_in
    assert TOKEN not in caplog.text


class Caller:
    def __init__(self):
        self.kagi = Kagi()
        self.reports = []

    async def progress(self, *report):
        self.reports.append(report)
        await trio.lowlevel.checkpoint()

    async def search(self, *queries, limit=10):
        return await self.kagi.search(queries, limit, self.progress)

    async def summarize(self, url="https://example.com/a", kind="summary", language=""):
        return await self.kagi.summarize(url, kind, language, self.progress)

    async def failure(self, call, *args, **kwargs):
        """The message that a call fails with, once its traceback is seen to be clean."""
        with pytest.raises(CallError) as caught:
            await call(*args, **kwargs)
        assert TOKEN.lower() not in "".join(traceback.format_exception(caught.value)).lower()
        return caught.value.message


@pytest.fixture
def caller(site):
    return Caller()
