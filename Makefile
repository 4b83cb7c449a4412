PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Root can use apt as it is, and so can anyone whose sudo needs no password.
APT := $(shell [ "$$(id -u)" = 0 ] || echo sudo -n) env DEBIAN_FRONTEND=noninteractive apt-get

.PHONY: run test lint bench browser pins

run: .venv/run
	$(BIN)/cutline

test: .venv/test browser
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench browser
	$(BIN)/python -m benchmarks $(ONLY)

browser: .venv/test
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
	|| { $(APT) update -qq && $(APT) install -y -qq --no-install-recommends chromium fonts-liberation; } \
	|| $(BIN)/playwright install chromium

pins:
	uv pip compile pyproject.toml --universal --all-extras --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

EXTRAS_run := examples
EXTRAS_test := examples,deploy,dask,dev
EXTRAS_bench := $(EXTRAS_test),bench

.venv/run .venv/test .venv/bench: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Cutline into .venv. The first time takes a minute or two."
	$(INSTALL) ".[$(EXTRAS_$(@F))]"
	@touch $@
