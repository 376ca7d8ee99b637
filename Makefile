# Each target sets up what it needs in .venv. Only Python 3.11 or later is assumed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo run test lint bench

demo: .venv/.has-server
	$(BIN)/latent-scout demo $(ARGS)

run: .venv/.has-server
	$(BIN)/latent-scout serve $(ARGS)

test: .venv/.has-test
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/.has-test .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.has-bench
	$(BIN)/python benchmarks/$(or $(NAME),versus_optuna).py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.has-server: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[$*]'
	touch $@
