PYTHON ?= python3
BIN := .venv/bin
# The editable install links file by file, so it is redone when a folder gains or loses one.
FOLDERS := $(shell find api core tracking workers -type d -not -name __pycache__)
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt

.PHONY: up test lint benchmarks

up: .venv/installed
	exec $(BIN)/riskmill up $(ARGS)

# Compiling first spares each process that the tests start from compiling the same kernels.
test: .venv/installed
	$(BIN)/riskmill compile
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed
	$(INSTALL) --requirement benchmarks/peers.txt
	$(BIN)/python benchmarks $(ARGS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: $(BIN)/uv pyproject.toml constraints.txt $(FOLDERS)
	$(INSTALL) --reinstall-package riskmill --config-setting editable_mode=strict --editable '.[dev]'
	touch $@
