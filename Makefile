PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs

demo: .venv/ready
	@$(BIN)/python examples/demo.py

# Hundreds of tests start driftgate anew. Where Python may write no bytecode, each would compile it again.
test: .venv/ready
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/ready
	$(BIN)/driftgate explain --format markdown > docs/rules.md

.venv/ready: requirements/dev.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

# Checks that need more than Python: each file adds its own targets.
include $(wildcard tests/*/targets.mk benchmarks/targets.mk)
