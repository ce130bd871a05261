import os
import signal
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A background job ignores SIGINT, and the processes that tests interrupt would inherit that.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of recordings beside the checkout, which is no part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the recordings are not beside this checkout")
    return folder


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """Keep every test, and every process that it starts, away from the user's own state."""
    for name in list(os.environ):
        if name.startswith(("REMNOTE_", "KAGI_", "TRIO_BRIDGE_")) and "_TESTS_" not in name:
            monkeypatch.delenv(name)
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp()))
    monkeypatch.setenv(
        "TRIO_BRIDGE_HOME", str(tmp_path_factory.getbasetemp() / os.urandom(8).hex())
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TRIO_BRIDGE_TESTS_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped where nothing should be: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    skips = terminalreporter.stats.get("skipped", [])
    for reason, count in Counter(report.longrepr[2] for report in skips).items():
        terminalreporter.write_line(f"Left out {count}: {reason.removeprefix('Skipped: ')}.")


def pytest_collection_modifyitems(config, items):
    """Deselect rather than skip, so that a skip always means something missing here."""
    if os.name != "posix":
        marks = ["posix", "no_wine"] if "WINEPREFIX" in os.environ else ["posix"]
        left_out = [item for item in items if any(map(item.get_closest_marker, marks))]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
