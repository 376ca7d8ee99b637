# Each target sets up what it needs in .venv. Only Python 3.11 or later is assumed.
PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
EXAMPLE := .venv/example
QUICK := tests/api/test_sessions.py tests/api/test_bulk.py tests/client/test_study.py \
	tests/release/test_old_programs.py tests/sampling/test_reference_methods.py \
	tests/operations/test_surroundings.py tests/replicas/test_postgres_store.py \
	tests/views/test_figures.py \
	tests/views/test_dashboard.py::test_a_first_visit_behind_a_proxy_and_a_server_that_hangs

.PHONY: demo run example test test-lowest lint bench

demo: .venv/.has-server
	$(BIN)/latent-scout demo $(ARGS)

run: .venv/.has-server
	$(BIN)/latent-scout serve $(ARGS)

example: .venv/.has-server $(EXAMPLE)/.has-model
	$(EXAMPLE)/bin/python examples/generation_server/run.py --latent-scout $(BIN)/latent-scout $(ARGS)

# The tests start many servers, which should not each compile the code again.
test: .venv/.has-test
	$(BIN)/python -m compileall -q app clients
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

# A quick part of the tests that uses every dependency, on the oldest versions that are declared.
test-lowest: $(LOWEST)/.has-test
	CLIENT_PACKAGES=$(abspath $(LOWEST)/client) $(LOWEST)/bin/pytest -n 2 --dist worksteal $(or $(ARGS),$(QUICK))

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

# The client alone allows older versions than the server, so it gets a folder of its own.
$(LOWEST)/.has-test: pyproject.toml clients/python/pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/lowest.py pyproject.toml > $(LOWEST)/server.txt
	$(PYTHON) .ci/lowest.py clients/python/pyproject.toml > $(LOWEST)/client.txt
	$(LOWEST)/bin/pip install --quiet -r $(LOWEST)/server.txt -e . \
		pandas playwright psutil pytest pytest-xdist
	$(LOWEST)/bin/pip install --quiet --no-warn-conflicts -r $(LOWEST)/client.txt --target $(LOWEST)/client
	touch $@

# The generation server has an environment of its own, so that torch stays out of the product's.
$(EXAMPLE)/.has-model: examples/generation_server/requirements.txt
	$(PYTHON) -m venv $(EXAMPLE)
	$(EXAMPLE)/bin/pip install --quiet -r $<
	touch $@
