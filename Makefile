# `make run` runs the demo, and `make test` the linters and tests. Both set up .venv first.

PYTHON ?= $(shell command -v python3.11 || command -v python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test pytest acceptance lint benchmark docs

run: $(VENV)/.has-paretolab
	$(BIN)/paretolab run $(ARGS)

test: lint pytest

# Three workers keep two cores busy, as many tests wait for Slurm or a server.
pytest: $(VENV)/.has-dev
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m "not slow" $(ARGS)

# The slow checks. Those of Slurm, a full disk and a cut network need root.
acceptance: $(VENV)/.has-dev
	$(BIN)/pytest -m slow $(ARGS) || [ $$? = 5 ]  # 5: ARGS chose none of these
	$(BIN)/pytest tests/acceptance $(ARGS)

# The side-by-side speed table. `make benchmark ARGS=circuit` runs one comparison.
benchmark: $(VENV)/.has-dev
	$(BIN)/python benchmarks/side_by_side.py $(ARGS)

# The settings reference, from the models.
docs: $(VENV)/.has-paretolab
	$(BIN)/python docs/make_settings.py

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow examples
	$(BIN)/lint-imports

$(VENV)/.has-paretolab: pyproject.toml constraints.txt
	$(call install,.)

$(VENV)/.has-dev: pyproject.toml constraints.txt
	$(call install,.[dev])
	@touch $(VENV)/.has-paretolab

# An interrupted install can leave half a package that pip takes for whole, so it starts afresh.
define install
	@if [ -e $(VENV)/.installing ] || ! $(BIN)/python -m pip --version >/dev/null 2>&1; then \
		"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
			echo "paretolab needs Python 3.11 or newer. Name one: make PYTHON=/path/to/python3.11"; \
			exit 2; }; \
		echo "Creating $(VENV)"; \
		"$(PYTHON)" -m venv --clear $(VENV); \
	fi
	@touch $(VENV)/.installing
	$(BIN)/python -m pip install --constraint constraints.txt --editable '$(1)'
	@rm $(VENV)/.installing
	@touch $@
endef
