ifeq ($(OS),Windows_NT)
PYTHON ?= python
SCRIPTS := Scripts
else
PYTHON ?= python3
SCRIPTS := bin
endif
BIN := .venv/$(SCRIPTS)
SOURCES := trio_bridge tests benchmarks docs scripts
PYTEST := pytest -n auto --dist worksteal
PREPARE := "$(PYTHON)" scripts/prepare.py

.PHONY: demo setup test check format

demo:
	@$(PREPARE)
	@$(BIN)/trio-bridge demo

setup:
	@$(PREPARE) dev

# Hundreds of tests start a process, which need not each compile the package.
# Measuring coverage makes the tests far slower, so it is asked for: CI always does.
test: setup
	$(BIN)/python -m compileall -q trio_bridge
ifdef COVERAGE
	$(BIN)/coverage erase
	$(BIN)/coverage run -m $(PYTEST)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report
else
	$(BIN)/python -m $(PYTEST)
endif

check: setup
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/flake8-async --disable=ASYNC109,ASYNC114,ASYNC9 $$(find $(SOURCES) -name '*.py')
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

format: setup
	$(BIN)/ruff check --fix --select I
	$(BIN)/ruff format

.PHONY: pictures
pictures: setup
	$(BIN)/python docs/pictures/draw_demo.py
	$(BIN)/python docs/pictures/draw_cancellation.py

.PHONY: test-node
test-node: setup
	$(BIN)/pytest tests/cancellation/javascript.py

node_modules: package.json
	npm install --no-package-lock --ignore-scripts --no-audit --no-fund
	@touch $@

.PHONY: check-plugin
check-plugin: node_modules
	npx --no eslint .
	npx --no tsc

.PHONY: test-plugin
test-plugin: setup node_modules
	TRIO_BRIDGE_TESTS_NEED_BROWSER=1 $(BIN)/pytest tests/plugin

.PHONY: bench
bench: setup
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.jobs
	$(BIN)/python -m benchmarks.sync
	$(BIN)/python -m benchmarks.wide_parent
	$(BIN)/python -m benchmarks.loop_holds
	$(BIN)/python -m benchmarks.readers

.PHONY: soak
soak: setup
	$(BIN)/python -m benchmarks.soak --plugin classic
	$(BIN)/python -m benchmarks.soak --plugin bundled

.PHONY: conformance
conformance: setup
	$(BIN)/python -m tests.conformance

.PHONY: installs
installs:
	@$(PREPARE) dev installers
	$(BIN)/pytest tests/installs.py tests/client_installs.py

.PHONY: mcpb
mcpb:
	@"$(PYTHON)" scripts/build_mcpb.py

# For some of the tests: make test-windows TESTS=tests/link
.PHONY: test-windows
test-windows:
	@$(PREPARE) dev installers
	scripts/test-windows.sh $(TESTS)

.PHONY: upgrade
upgrade: setup
	$(BIN)/pytest tests/upgrade.py
	$(BIN)/python -m benchmarks.against_release

.PHONY: test-lowest
test-lowest:
	@$(PREPARE) dev installers
	$(BIN)/uv venv --quiet --clear --python .venv .tools/lowest
	$(BIN)/uv pip install --quiet --python .tools/lowest --resolution lowest-direct --editable ".[dev]"
	.tools/lowest/$(SCRIPTS)/pytest tests/lowest.py
	.tools/lowest/$(SCRIPTS)/pytest -n auto
