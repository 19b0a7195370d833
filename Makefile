PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-long check format client wheels constraints

run: .venv/installed  ## Serve the demo.
	$(BIN)/kith serve --demo

test: .venv/installed  ## Run the tests, on a real Postgres.
	$(BIN)/pytest -q -n 2 --dist loadfile

test-long: .venv/installed  ## Run the tests that take over an hour: 1,000 kills, 50 refreshes, fuzzing.
	$(BIN)/pytest -q -s -m long

check: .venv/installed  ## Lint, and check types and layers.
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed
	$(BIN)/ruff check --fix --quiet --exit-zero .
	$(BIN)/ruff format .

client: .venv/installed  ## Generate the client's types and methods, after a route has changed.
	PYTHONPATH=client $(BIN)/python -m codegen

wheels: .venv/installed  ## Build the server's and the client's wheel, in dist/.
	$(BIN)/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist . ./client

constraints:  ## Pin every dependency anew, with uv. Then raise the lower bounds in pyproject.toml to match.
	uv pip compile --universal --all-extras --python-version 3.11 --no-header --no-annotate pyproject.toml client/pyproject.toml -o constraints.txt

.venv/installed: pyproject.toml client/pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Kith needs Python 3.11 or later: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Python's venv module is missing: apt-get install python3-venv" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]' --editable ./client
	@$(BIN)/python -c 'from app.processes import require_system_libraries as check; check()'
	@touch $@
