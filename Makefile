PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test stress benchmark

demo: .venv/.with-core
	$(BIN)/python examples/demo.py

test: .venv/.with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2

stress: .venv/.with-test
	$(BIN)/python -m benchmarks.stress

benchmark: .venv/.with-benchmark
	$(BIN)/python -m benchmarks.queries
	$(BIN)/python -m benchmarks.solvers
	$(BIN)/python -m benchmarks.merging
	$(BIN)/python -m benchmarks.experiments

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.with-core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[$*]'
	touch $@
