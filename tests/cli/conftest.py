import logging

import pytest

from trio_bridge.cli.root import run
from trio_bridge.testing.verdict.client import free_port


@pytest.fixture
def port(monkeypatch):
    number = free_port()
    monkeypatch.setenv("REMNOTE_WS_PORT", str(number))
    return number


@pytest.fixture
def cli(capsys, port, tmp_path, monkeypatch):
    """Runs a command in this process, and gives its exit code, stdout and stderr."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    root = logging.getLogger()
    monkeypatch.setattr(root, "handlers", [])
    level = root.level
    yield lambda *arguments: (run(arguments), *capsys.readouterr())
    for handler in root.handlers:
        handler.close()
    root.setLevel(level)
    logging.getLogger("trio_bridge").setLevel(logging.NOTSET)
