PYTHON ?= python3

.PHONY: up test lint benchmarks

up test lint benchmarks:
	exec $(PYTHON) run.py $@ $(ARGS)
