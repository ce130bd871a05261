#!/usr/bin/env bash
# Runs pytest, with these arguments, on a Windows Python under Wine. All of it lives in .tools/wine.
set -euo pipefail
cd "$(dirname scripts/test-windows.sh)/.."

for program in wine micromamba x86_64-w64-mingw32-ld; do
    if ! command -v $program >/dev/null; then
        echo "$program is missing. Install micromamba, and on Debian or Ubuntu the packages" \
            "wine, wine64 and binutils-mingw-w64-x86-64." >&2
        exit 1
    fi
done

tools=$PWD/.tools/wine
python=$tools/python
packages=$python/Lib/site-packages
on_drive_z() { echo "Z:${1//\//\\}"; }
export WINEPREFIX=$tools/prefix WINEDEBUG=-all
WINEPATH=$(on_drive_z "$python/Library/bin")
export WINEPATH
unset PYTHONPATH

if ! cmp -s <(cat pyproject.toml scripts/test-windows.sh) "$tools/prepared"; then
    echo "Setting up $tools. Later runs skip this." >&2
    [ -f "$python/python.exe" ] || micromamba create --yes --quiet --prefix "$python" \
        --platform win-64 --override-channels --channel conda-forge python=3.12
    .venv/bin/uv pip install --quiet --python .venv --target "$packages" --link-mode copy \
        --python-platform windows --python-version 3.12 --editable ".[dev]"
    on_drive_z "$PWD" >"$packages/checkout.pth"
    wine winecfg -v win10

    # Wine 8 lacks this library, from which wheels written in Rust take random numbers.
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
        >"$tools/random.def"
    x86_64-w64-mingw32-as -o "$tools/empty.o" </dev/null
    x86_64-w64-mingw32-ld --shared -e 0 -o "$python/bcryptprimitives.dll" \
        "$tools/empty.o" "$tools/random.def"
    # It also refuses the request by which trio looks beneath a socket's service providers.
    sed -i 's/which=WSAIoctls.SIO_BSP_HANDLE_SELECT/which=WSAIoctls.SIO_BASE_HANDLE/' \
        "$packages/trio/_core/_io_windows.py"
    # And it crashes on the query by which `platform` learns the version, which has another way.
    rm -f "$python/DLLs/_wmi.pyd"

    cat pyproject.toml scripts/test-windows.sh >"$tools/prepared"
fi

# Under Wine, Python does not start if its output is a file.
wine "$python/python.exe" -m pytest "$@" </dev/null 2>&1 | cat
