"""Builds the extension for Claude Desktop, in `dist/` or the folder named, and prints its path.

It holds the source alone. Claude Desktop brings uv, which fetches Python and the dependencies.
"""

import json
import runpy
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Left to choose, uv might take a Python so new that a dependency has no wheel for it.
PYTHON = "3.12"


def build(folder):
    version = runpy.run_path(str(ROOT / "trio_bridge/__init__.py"))["__version__"]
    manifest = json.loads((ROOT / "scripts/mcpb-manifest.json").read_bytes())
    package = sorted(path for path in (ROOT / "trio_bridge").rglob("*") if path.is_file())
    files = [ROOT / name for name in ("pyproject.toml", "README.md", "LICENSE")]
    files += [path for path in package if path.suffix != ".pyc"]

    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"trio-bridge-{version}.mcpb"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps({**manifest, "version": version}, indent=2))
        archive.writestr(".python-version", f"{PYTHON}\n")
        for path in files:
            archive.write(path, path.relative_to(ROOT))
    return target


if __name__ == "__main__":
    sys.stdout.write(f"{build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / 'dist')}\n")
