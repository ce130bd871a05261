"""The bundled plugin's files, as RemNote gets them. Any web page can read them: no secret fits."""

from pathlib import Path

from trio_bridge import __version__
from trio_bridge.link.pairing import plugin_url

# Not `mimetypes`, which on Windows may call a script plain text. A browser then refuses it.
MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".md": "text/markdown",
}

_FOLDER = Path(__file__).parents[1] / "plugin"
_URL_IN_THE_SOURCE = b"ws://127.0.0.1:3002"
_RELEASE_SPELLINGS = {
    "config.js": 'RELEASE = "{}.{}.{}"',
    "manifest.json": '"major": {}, "minor": {}, "patch": {}',
}


def read_plugin_files(ws_port: int) -> dict[str, bytes]:
    """By name. The plugin in them dials `ws_port` unless its settings say otherwise."""
    paths = sorted(path for path in _FOLDER.iterdir() if path.suffix in MEDIA_TYPES)
    files = {path.name: path.read_bytes() for path in paths}
    url = plugin_url(ws_port, secret=None).encode()
    files["config.js"] = files["config.js"].replace(_URL_IN_THE_SOURCE, url)
    for name, spelling in _RELEASE_SPELLINGS.items():
        blank = spelling.format(0, 0, 0).encode()
        files[name] = files[name].replace(blank, spelling.format(*__version__.split(".")).encode())
    return files
