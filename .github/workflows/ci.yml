name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  make:
    name: ${{ matrix.targets }} (${{ matrix.os }}, ${{ matrix.python }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
        targets: [demo test test-node installs]
        include:
          - { os: ubuntu-latest, python: "3.11", targets: check check-plugin test-plugin test-lowest }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install make
        if: runner.os == 'Windows'
        run: command -v make || choco install make --no-progress
      - run: make --keep-going PYTHON=python COVERAGE=1 ${{ matrix.targets }}
