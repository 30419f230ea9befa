# Beam has no build for a newer Python than this file names.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Each word is quoted, so that wnc expands globs and the shell leaves URLs alone.
SOURCES = $(if $(shell test -e "$(SOURCE)" && echo whole),"$(SOURCE)",$(foreach name,$(SOURCE),'$(name)'))
LIVE = $(filter --page% --category%,$(ARGS))

.PHONY: corpus test quick lint bench pins

corpus: $(VENV)/base-installed
ifeq ($(strip $(SOURCE)$(LIVE)),)
	@$(BIN)/wnc build --sample --out "$(or $(OUT),sample-corpus)" $(ARGS)
	@echo
	@echo "That history is made up. For a real one, set WNC_CONTACT to your e-mail address, and run:"
	@echo "  make corpus SOURCE=simplewiki                  a small wiki"
	@echo "  make corpus SOURCE=enwiki ARGS=--dry-run       what English Wikipedia would download"
	@echo "  make corpus SOURCE=path/to/dumps OUT=folder    dumps that you already have"
	@echo "  make corpus ARGS='--page Socialism'"
else
	@$(BIN)/wnc build $(SOURCES) --out "$(or $(OUT),corpus)" $(ARGS)
endif

test: $(VENV)/dev-installed
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

quick: $(VENV)/dev-installed
	$(BIN)/pytest -m "not (slow or server or browser or model)" $(ARGS)

lint: $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/dev-installed
	$(BIN)/python -m benchmarks $(ARGS)

# Run in a fresh environment after a change to the dependencies.
pins: $(VENV)/dev-installed
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "wnc needs Python 3.14 or later: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/base-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	$(BIN)/python -c 'from wnc.mining.language_model import model_folder; model_folder()'
	@touch $@

$(VENV)/dev-installed: $(VENV)/base-installed
	$(INSTALL) '.[dev]'
	@touch $@
