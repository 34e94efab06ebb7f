PYTHON ?= python3
VENV ?= .venv
# For `make run` and `make test`, as in: make test ARGS="-k export"
ARGS ?=

BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
# Parallel tests that each start a thread per core only slow each other down.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--custom-compile-command "make pins"

.PHONY: run test test-slow test-install lint pins

run: $(VENV)/.runtime
	$(BIN)/paretoscope $(ARGS)

test: $(VENV)/.dev
	$(ONE_THREAD) $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-slow:
	$(MAKE) test ARGS="-m slow"

test-install: $(VENV)/.dev
	$(BIN)/pytest -m install --numprocesses 2 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/hadolint Dockerfile

pins: $(VENV)/.dev
	$(COMPILE) --extra text --output-file requirements.txt $(ARGS)
	$(COMPILE) --extra text --extra dev --constraint requirements.txt --output-file requirements-dev.txt $(ARGS)

$(VENV)/.runtime: pyproject.toml requirements.txt
	@echo "Installing into $(VENV); the first time takes a minute or two."
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements-dev.txt uv
	$(INSTALL) --requirement requirements.txt --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.runtime requirements-dev.txt
	$(INSTALL) --requirement requirements-dev.txt
	@touch $@
