PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test check format

demo: $(READY)
	@$(BIN)/trio-bridge demo

test: $(READY)
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest -n auto
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

check: $(READY)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/flake8-async --disable=ASYNC109,ASYNC114,ASYNC9 $$(git ls-files '*.py')
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix --select I
	$(BIN)/ruff format

.PHONY: pictures
pictures: $(READY)
	$(BIN)/python docs/pictures/draw_demo.py
	$(BIN)/python docs/pictures/draw_cancellation.py

.PHONY: test-node
test-node: $(READY)
	$(BIN)/pytest tests/cancellation/javascript.py

.PHONY: bench
bench: $(READY)
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.jobs

.PHONY: soak
soak: $(READY)
	$(BIN)/python -m benchmarks.soak

.PHONY: conformance
conformance: $(READY)
	$(BIN)/python -m tests.conformance

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
