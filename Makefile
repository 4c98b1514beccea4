PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
SERVICES := .services
CLUSTER_TESTS ?= tests/cluster

.PHONY: setup demo test test-cluster lint

setup: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	$(BIN)/python workflows/demo.py demo-output

test: $(READY)
	$(BIN)/python -m pytest

# Needs root, Debian and micromamba. The tests mostly wait, so several run at once.
test-cluster: $(VENV)/.installed-cluster $(SERVICES)/.installed
	tests/cluster/run.sh $(BIN)/python $(SERVICES) $(CLUSTER_TESTS) -n 4 --dist loadgroup

$(VENV)/.installed-cluster: $(READY)
	$(BIN)/python -m pip install --quiet --editable ".[test-cluster]"
	touch $@

$(SERVICES)/.installed: tests/cluster/install.sh
	rm -rf $(SERVICES)
	tests/cluster/install.sh $(SERVICES)
	touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
