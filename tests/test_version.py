"""`trio_bridge.__version__` is the one source. tests/test_surface.py holds its generated copy."""

import json
import subprocess
import sys
import zipfile

from tests.support.project import PROJECT, ROOT
from trio_bridge import __version__
from trio_bridge.link import plugin_files


def test_the_wheel_takes_it_from_the_package():
    assert PROJECT["dynamic"] == ["version"]


def test_the_bundled_plugin_is_given_it(monkeypatch):
    monkeypatch.setattr(plugin_files, "__version__", "7.18.9")
    files = plugin_files.read_plugin_files(3002)
    assert b'RELEASE = "7.18.9"' in files["config.js"]
    assert json.loads(files["manifest.json"])["version"] == {"major": 7, "minor": 18, "patch": 9}


def test_it_is_three_numbers_as_remnote_demands():
    assert [part.isdecimal() for part in __version__.split(".")] == [True] * 3


def test_the_desktop_extension_is_given_it(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/build_mcpb.py", tmp_path], check=True)
    with zipfile.ZipFile(tmp_path / f"trio-bridge-{__version__}.mcpb") as archive:
        assert json.loads(archive.read("manifest.json"))["version"] == __version__
